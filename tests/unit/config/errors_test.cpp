#include <doctest/doctest.h>

#include <random>
#include <string>

#include "helpers.hpp"

using namespace edgestate;
using namespace edgestate::testing;

TEST_CASE("an unknown key is met with its nearest spelling or its home") {
  check_error("[store]\n\nmax_memroy = 1", 3, "did you mean \"max_memory\"?");
  check_error("[mqtt]\nuser = 'a'", 2, "did you mean \"username\"?");
  check_error("[[groups]]\nname = 'a'", 1, "did you mean \"group\"?");
  check_error("[[group]]\nname = 'a'\n[[group]]\ntll = 1", 4, "did you mean \"ttl\"?");
  check_error("[[source]]\nitems = { kye = 'a' }", 2, "did you mean \"key\"?");
  check_error("[clock]\nttl = '5m'", 2, "belongs under [[group]]");
  check_error("listen = ':80'", 1, "belongs under [http]");
  check_error("[store]\nbanana = 1", 2, "max_memory, eviction, samples");
  check_error("[store]\nsamples = 1\nSamples = 2", 3, "twice");
}

TEST_CASE("a bad value names its line and what would do") {
  check_error("[store]\neviction = 'lur'", 2, "did you mean \"lru\"?");
  check_error("[store]\nmax_memory = 64", 2, "64 bytes is too little; the least is 512KiB");
  check_error("[store]\nmax_memory = '1TB'", 2, "too much");
  check_error("[store]\nsamples = 0", 2, "from 1 to 64");
  check_error("[mqtt]\npresets = [\n'native',\n'nativ']", 4, "did you mean \"native\"?");
  check_error("[mqtt]\npublish_prefix = 'a/#'", 2, "no + or #");
  check_error("[mqtt]\npublish_prefix = \"a\\tb\"", 2, "control character");
  check_error("[mqtt]\npassword = 1234", 2, "in double quotes");
  check_error("[mqtt]\nca_file = 'ca.pem'", 2, "mqtts://");
  check_error("[mqtt]\nurl = 'mqtts://pi'\nca_file = 'ca.pem'", 3, "cannot read site/ca.pem");
  check_error("[http]\ntoken = ''", 2, "empty");
  check_error("[http]\ntoken = 'a'\nread_token = 'a'", 3, "the same");
  check_error("[http]\ntoken = 'a'\ntoken_file = 'a'", 3, "keep one");
  check_error("[http]\nallowed_hosts = ['https://pi']", 2, "host name alone");
  check_error("[snapshot]\ninterval = -1", 2, "not a duration");
  check_error("[clock]\ntrusted = 'yes'", 2, "true or false");
  check_error("[[group]]\nname = 'a'\nttl = 'while-online'", 3, "\"while_online\"");
  check_error("[[group]]\nname = 'a'\nttl = 0", 3, "too short");
  check_error("[[group]]\nname = 'a'\n[group.field_ttl]\nb = 'soon'", 4, "group.field_ttl.b");
}

TEST_CASE("a table of the wrong shape says how to write it") {
  check_error("[group]\nname = 'a'", 1, "[[group]]");
  check_error("[[mqtt]]\nqos = 1", 1, "[mqtt]");
  check_error("[[group]]\nttl = 1", 1, "needs a name");
  check_error("[[group]]\nname = 'a'\n[[group]]\nname = 'a'", 3, "already");
}

TEST_CASE("what the decoders and the store object to gets a line") {
  check_error("[[source]]\nname = 'a'\n\ntopic = 'a/#/{device}'", 4, "source.topic");
  const std::string good = "[[group]]\nname = 'a'\n[[group]]\nname = 'b'\n";
  const std::string bad = "[[group]]\nname = 'c'\nexpect = '" + std::string(300, 'x') + "'\n";
  check_error(good + bad, 5, "group: ");
  check_error(bad + good, 1, "group: ");
}

TEST_CASE("a slip in the syntax gets its likely fix") {
  check_error("[[group]]\nttl = 5m", 2, "double quotes");
  check_error("[clock]\ntrusted = True", 2, "lower case");
  check_error("[mqtt]\nurl = “mqtt://pi”", 2, "straight quotes");
  check_error("[mqtt]\rqos = 1\r", 1, "LF or CRLF");
  check_error("```toml\n[mqtt]\n```\n", 1, "Markdown");
  check_error("[mqtt]\nqos: 1", 2, "key = value");
  check_error("[mqtt]\n\n# K\xFChlraum\n", 3, "save the file as UTF-8");
  check_error(std::string("\xFF\xFE[\0m\0", 6), 1, "save the file as UTF-8");
}

TEST_CASE("only loopback is open without an access rule") {
  for (const std::string address : {"0.0.0.0:80", ":80", "[::]:80", "192.0.2.1"}) {
    const std::string file = "[http]\nlisten = '" + address + "'\n";
    check_error(file, 2, "--anonymous read");
    check_error(file + "anonymous = 'none'", 2, "--anonymous read");
    for (const std::string rule : {"token = 't'", "read_token = 'r'", "anonymous = 'read'"}) {
      CHECK(error_of(file + rule) == "accepted");
    }
  }
  CHECK(error_of("http.listen = '127.0.0.2:80'") == "accepted");
  CHECK(error_of("http.listen = '[::1]:80'") == "accepted");
}

TEST_CASE("no error repeats a secret") {
  for (const std::string text :
       {"mqtt.password = 99999999999999999999", "mqtt.password = 9999", "http.token = ' 9999'",
        "mqtt.url = 'mqtt://me:9999/x@pi'", "mqtt.url = 'ws://me:9999#@pi'",
        "mqtt.url = 'ftp://me:9999@pi'", "mqtt.url = 'mqtt://me:9999@pi:x'",
        "mqtt.url = 'me:9999://x@pi'"}) {
    const std::string error = error_of(text);
    CAPTURE(error);
    CHECK(error != "accepted");
    CHECK(error.find("9999") == std::string::npos);
  }
}

TEST_CASE("a damaged file is accepted, or refused in one line that names it") {
  const std::string sample =
      "[mqtt]\nurl = \"mqtt://pi:1883\"\nqos = 1\n[http]\nlisten = \"[::1]:80\"\n[[source]]\n"
      "name = \"a\"\ntopic = \"a/{device}\"\nno_reading = [1.5, \"x\"]\n[[group]]\nname = \"a\"\n"
      "field_ttl = { b = \"2d\" }\n";
  REQUIRE(error_of(sample) == "accepted");
  std::mt19937 random{2};
  for (int round = 0; round < 400; ++round) {
    std::string text = sample;
    text[random() % text.size()] = sample[random() % sample.size()];
    text.erase(random() % text.size(), random() % 3);
    const std::string error = error_of(text);
    CAPTURE(text);
    CAPTURE(error);
    CHECK((error == "accepted" || error.starts_with("site/e.toml:")));
    CHECK(error.find('\n') == std::string::npos);
  }
}
