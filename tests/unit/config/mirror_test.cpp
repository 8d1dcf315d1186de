#include "helpers.hpp"

namespace edgestate::testing {

TEST_CASE("the mirror is off without a url") {
  CHECK_FALSE(parse("").mirror.has_value());
  CHECK_FALSE(parse("[mirror]\nsite = 'plant1'").mirror.has_value());
}

TEST_CASE("a mirror's URL gives its address, login and database") {
  const MirrorOptions bare = parse("[mirror]\nurl = 'Host'").mirror.value();
  CHECK(bare.addresses.at(0).text() == "host:6379");
  CHECK(bare.key_prefix() == "edgestate:default:");

  const MirrorOptions full = parse("[mirror]\nurl = 'VALKEY://me:p%40ss@[::1]:7/3'").mirror.value();
  CHECK(full.addresses.at(0).host == "::1");
  CHECK(full.addresses.at(0).port == 7);
  CHECK(full.login.username == "me");
  CHECK(full.login.password == "p@ss");
  CHECK(full.database == 3);
}

TEST_CASE("Sentinels have their own port, and the master's login unless they are given one") {
  const std::string table =
      "[mirror]\nurl = ['a', 'b:1']\nmode = 'Sentinel'\nmaster_name = 'm'\npassword = 'p'\n";
  const MirrorOptions mirror = parse(table).mirror.value();
  CHECK(mirror.addresses.at(0).port == 26379);
  CHECK(mirror.addresses.at(1).port == 1);
  CHECK(mirror.sentinel_login.password == "p");
  CHECK(parse(table + "sentinel_password = 'q'").mirror->sentinel_login.password == "q");
}

TEST_CASE("faults in the mirror's table") {
  check_error("[mirror]\nmode = 'cluster'\nurl = ['rediss://a', 'b']", 3, "one scheme");
  check_error("[mirror]\nurl = 'redis://a'\nca_file = 'ca.pem'", 3, "would not be encrypted");
  check_error("[mirror]\nurl = 'valkeys://a'\nca_file = 'absent.pem'", 3, "absent.pem");
  check_error("[mirror]\nurl = 'a'\ntimeout = 0", 3, "the least is 100ms");
  check_error("[mirror]\nurl = 'a'\ntimeout = '1h'", 3, "at most");
  check_error("[mirror]\nurl = 'http://a'", 2, "redis://");
  check_error("[mirror]\nurl = []", 2, "is empty");
  check_error("[mirror]\nurl = ['a', 'b']", 2, "several servers");
  check_error("[mirror]\nurl = 'a/1'\nmode = 'cluster'", 2, "no database but 0");
  check_error("[mirror]\nurl = 'a'\nmode = 'sentinel'", 3, "needs master_name");
  check_error("[mirror]\nurl = 'a'\nmaster_name = 'm'", 3, "only for mode");
  check_error("[mirror]\nurl = 'a'\nmode = 'clustre'", 3, "\"cluster\"");
  check_error("[mirror]\nurl = 'a'\nsite = 'a:b'", 3, "none of");
  check_error("[mirror]\nurl = 'a'\nwhile_online_ttl = 0", 3, "too short");
  for (const std::string url : {"s3cret@a", ":s3cret/x@a", "u:1/s3cret@a", "u:s3cret#@a"}) {
    const std::string error = error_of("[mirror]\nurl = 'redis://" + url + "'");
    CHECK(error.find("login") != std::string::npos);
    CHECK(error.find("s3cret") == std::string::npos);
  }
}

}  // namespace edgestate::testing
