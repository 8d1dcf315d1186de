#include "rig.hpp"

namespace edgestate::test {
namespace {

// Protobuf is written out here, so that the tests share no code with the decoder.
std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value > 127; value >>= 7) {
    bytes += static_cast<char>(value | 128);
  }
  return bytes + static_cast<char>(value);
}

std::string number(unsigned field, std::uint64_t value) {
  return varint(field << 3) + varint(value);
}

std::string delimited(unsigned field, const std::string& bytes) {
  return varint(field << 3 | 2) + varint(bytes.size()) + bytes;
}

std::string named(const std::string& name, const std::string& rest) {
  return delimited(2, delimited(1, name) + rest);
}

std::string aliased(std::uint64_t alias, std::uint64_t value) {
  return delimited(2, number(2, alias) + number(10, value));
}

std::string declared(const std::string& name, std::uint64_t alias) {
  return named(name, number(2, alias) + number(4, 3) + number(10, 0));
}

std::string bd_seq(std::uint64_t value) {
  return named("bdSeq", number(11, value));
}

std::string seq(std::uint64_t value) {
  return number(3, value);
}

void lose_broker_for_a_while(Rig& rig) {
  rig.store.set_broker_connected(false, rig.now);
  rig.wait(1s);
  rig.store.set_broker_connected(true, rig.now);
  rig.wait(1s);
}

std::string stored_by_data(const std::string& payload) {
  Rig rig;
  const std::string verdict = rig.send("spBv1.0/g/NDATA/n", payload);
  return rig.ids().empty() ? verdict : rig.readings("sparkplug/g/n");
}

std::string stored_by_array(unsigned datatype, const std::string& bytes) {
  return stored_by_data(named("a", number(4, datatype) + delimited(16, bytes)));
}

TEST_CASE("sparkplug: a node's death and rebirth are one event each") {
  Rig rig;
  rig.send("spBv1.0/g/NBIRTH/n", bd_seq(1));
  rig.send("spBv1.0/g/DBIRTH/n/a", declared("t", 1));
  rig.send("spBv1.0/g/DBIRTH/n/b", declared("t", 1));
  rig.send("spBv1.0/g/NDEATH/n", bd_seq(1));
  CHECK(rig.events() == "sparkplug/g/n down");
  CHECK(rig.status("sparkplug/g/n/a") == "offline bridge");
  CHECK(rig.readings("sparkplug/g/n/a") == "t~0");

  rig.send("spBv1.0/g/NBIRTH/n", bd_seq(2));
  rig.send("spBv1.0/g/DBIRTH/n/a", declared("t", 1));
  CHECK(rig.events() == "sparkplug/g/n up");
  CHECK(rig.status("sparkplug/g/n/a") == "online");
  CHECK(rig.status("sparkplug/g/n/b") == "offline bridge");
  rig.send("spBv1.0/g/DDATA/n/b", named("t", number(10, 1)));
  CHECK(rig.status("sparkplug/g/n/b") == "online");
}

TEST_CASE("sparkplug: a compressed message may have changed anything") {
  Rig rig;
  rig.send("spBv1.0/g/NBIRTH/n", seq(0) + declared("t", 1));
  CHECK(rig.readings("sparkplug/g/n") == "t=0");
  CHECK(rig.send("spBv1.0/g/NDATA/n",
                 seq(1) + delimited(4, "SPBV1.0_COMPRESSED") + delimited(5, "x")) == "ignored");
  CHECK(rig.readings("sparkplug/g/n") == "t~0");
}

TEST_CASE("sparkplug: a node that the lists leave out still speaks for its devices") {
  Rig rig("[[source]]\npreset = \"sparkplug\"\ninclude_devices = [\"*/a\"]");
  rig.send("spBv1.0/g/NBIRTH/n", bd_seq(2) + declared("own", 1));
  rig.send("spBv1.0/g/DBIRTH/n/a", declared("t", 1));
  rig.send("spBv1.0/g/NDEATH/n", bd_seq(1));
  CHECK(rig.status("sparkplug/g/n/a") == "online");
  rig.send("spBv1.0/g/NDEATH/n", bd_seq(2));
  CHECK(rig.status("sparkplug/g/n/a") == "offline bridge");
  CHECK(rig.ids() == "sparkplug/g/n/a");
}

TEST_CASE("sparkplug: aliases are each device's own, and end with a node's birth or a death") {
  Rig rig;
  rig.send("spBv1.0/g/DBIRTH/n/a", declared("x", 9) + declared("y", UINT64_MAX) + declared("z", 0));
  rig.send("spBv1.0/g/DBIRTH/n/b", declared("other", 9));
  rig.send("spBv1.0/g/DDATA/n/a", aliased(UINT64_MAX, UINT32_MAX) + aliased(9, 2) + aliased(5, 3));
  CHECK(rig.readings("sparkplug/g/n/a") == "x=2 y=-1 z=0");
  rig.send("spBv1.0/g/DDEATH/n/b", number(3, 1));
  CHECK(rig.send("spBv1.0/g/DDATA/n/b", aliased(9, 4)) == "ignored");
  rig.send("spBv1.0/g/NBIRTH/n", bd_seq(0));
  CHECK(rig.send("spBv1.0/g/DDATA/n/a", aliased(9, 4)) == "ignored");
  CHECK(rig.advice("sparkplug").starts_with("3 metrics"));
  CHECK(rig.published.empty());
}

TEST_CASE("sparkplug: a birth that is over a limit leaves no old aliases, and a damaged one does") {
  Rig rig;
  rig.send("spBv1.0/g/NBIRTH/n", declared("old", 1));
  CHECK(rig.send("spBv1.0/g/NBIRTH/n", declared("new", 1) + "\x12\x7f") == "rejected");
  CHECK(rig.send("spBv1.0/g/NDATA/n", aliased(1, 5)) == "applied");
  CHECK(rig.send("spBv1.0/g/NBIRTH/n", declared(std::string(256, 'x'), 1)) == "rejected");
  CHECK(rig.send("spBv1.0/g/NDATA/n", aliased(1, 6)) == "ignored");
  CHECK(rig.readings("sparkplug/g/n") == "old~5");
}

TEST_CASE("sparkplug: aliases end with a broker outage, and datatypes do not") {
  Rig rig;
  rig.send("spBv1.0/g/NBIRTH/n", declared("own", 1));
  rig.send("spBv1.0/g/DBIRTH/n/a", declared("in", 2) + declared("out", 3));
  lose_broker_for_a_while(rig);
  CHECK(rig.send("spBv1.0/g/NDATA/n", aliased(1, 5)) == "ignored");
  CHECK(rig.send("spBv1.0/g/DDATA/n/a", aliased(2, 5)) == "ignored");
  CHECK(rig.readings("sparkplug/g/n/a") == "in~0 out~0");
  rig.send("spBv1.0/g/DDATA/n/a", named("in", number(10, UINT32_MAX)));
  CHECK(rig.readings("sparkplug/g/n/a").starts_with("in=-1 "));

  rig.send("spBv1.0/g/DBIRTH/n/a", declared("in", 3) + declared("out", 2));
  rig.ingest.reconfigure(rig.config.sources);
  rig.send("spBv1.0/g/DDATA/n/a", aliased(2, 5));
  CHECK(rig.readings("sparkplug/g/n/a") == "in=0 out=5");
}

TEST_CASE("sparkplug: a node that reconnected during a broker outage can still die") {
  Rig rig;
  rig.send("spBv1.0/g/NBIRTH/n", bd_seq(1) + declared("t", 1));
  lose_broker_for_a_while(rig);
  rig.send("spBv1.0/g/NDATA/n", named("t", number(10, 1)));
  CHECK(rig.status("sparkplug/g/n") == "online");
  rig.send("spBv1.0/g/NDEATH/n", bd_seq(2));
  CHECK(rig.status("sparkplug/g/n") == "offline announced");
}

TEST_CASE("sparkplug: a gap in seq asks for a rebirth, and drops nothing") {
  Rig rig(
      "[[source]]\npreset = \"sparkplug\"\nrequest_rebirth = true\nexclude_devices = [\"*/b\"]");
  rig.send("spBv1.0/g/NBIRTH/n", declared("t", 1) + seq(7));
  rig.send("spBv1.0/g/NBIRTH/n", declared("t", 1) + seq(254));
  rig.send("spBv1.0/g/DBIRTH/n/b", declared("t", 2) + seq(255));
  rig.send("spBv1.0/g/NDATA/n", aliased(1, 4) + seq(0));
  rig.replay("spBv1.0/g/NDATA/n", aliased(1, 4) + seq(9));
  rig.send("spBv1.0/g/DDATA/other/b", aliased(1, 4) + seq(1));
  rig.send("spBv1.0/g/DDATA/other/b", aliased(1, 4) + seq(9));
  CHECK(rig.published.empty());
  rig.send("spBv1.0/g/NDATA/n", aliased(1, 5) + seq(2));
  REQUIRE(rig.published.size() == 1);
  CHECK(rig.published[0].topic == "spBv1.0/g/NCMD/n");
  CHECK(rig.readings("sparkplug/g/n") == "t=5");
}

TEST_CASE("sparkplug: tables stay within the cap") {
  Rig rig("[store]\nmax_memory = \"512KiB\"");
  std::string birth;
  for (unsigned i = 0; i < 50; ++i) {
    birth += named(std::string(200, 'x') + std::to_string(i), number(2, i));
  }
  for (int i = 0; i < 200; ++i) {
    CHECK(rig.send("spBv1.0/g/NBIRTH/" + std::to_string(i), birth) == "applied");
  }
  CHECK(rig.store.stats().placeholders < 52);
  CHECK(rig.store.stats().used_bytes <= 512 * 1024);
}

TEST_CASE("sparkplug: a rebirth is asked for at a limited rate") {
  Rig rig("[[source]]\npreset = \"sparkplug\"\nrequest_rebirth = true\nbase_topic = \"site/sp\"");
  rig.send("site/sp/g/DDATA/n/a", aliased(1, 1));
  rig.send("site/sp/g/NDATA/m", aliased(1, 1));
  rig.wait(59s);
  rig.send("site/sp/g/DDATA/n/b", aliased(1, 1));
  REQUIRE(rig.published.size() == 1);
  const std::uint64_t now = start_seconds * 1000;
  CHECK(rig.published[0].topic == "site/sp/g/NCMD/n");
  CHECK(rig.published[0].payload ==
        number(1, now) +
            named("Node Control/Rebirth", number(3, now) + number(4, 11) + number(14, 1)));
  CHECK_FALSE(rig.published[0].retain);
  rig.wait(1s);
  rig.send("site/sp/g/DDATA/n/b", aliased(1, 1));
  CHECK(rig.published.size() == 2);
  CHECK(rig.ids().empty());
}

TEST_CASE("sparkplug: a metric is timed by itself, its instance or its payload") {
  Rig rig;
  const auto ago = [](std::uint64_t milliseconds) {
    return start_seconds * 1000 - milliseconds;
  };
  const std::string members =
      named("x", number(10, 1)) + named("y", number(3, ago(30)) + number(10, 1));
  rig.send("spBv1.0/g/NDATA/n", named("a", number(10, 1)) +
                                    named("b", delimited(18, members) + number(3, ago(20))) +
                                    number(1, ago(10)));
  CHECK(rig.age("sparkplug/g/n", "a") == 10);
  CHECK(rig.age("sparkplug/g/n", "b.x") == 20);
  CHECK(rig.age("sparkplug/g/n", "b.y") == 30);
}

TEST_CASE("sparkplug: the slot decides where the datatype does not suit it") {
  CHECK(stored_by_data(named("a", number(4, 9) + number(11, UINT64_MAX)) +
                       named("b", number(4, 1) + delimited(15, "5")) +
                       named("c", number(4, 12) + delimited(16, "5")) +
                       named("d", number(4, 5) + number(10, 257) + number(99, 1))) ==
        R"(a=18446744073709551615 b="5" d=1)");
}

TEST_CASE("sparkplug: arrays") {
  CHECK(stored_by_array(22, "\xE9\x7B") == "a=[-23,123]");
  CHECK(stored_by_array(28, "\xFF\xFF\xFF\xFF") == "a=[4294967295]");
  CHECK(stored_by_array(30, "\x66\x66\xAA\x41") == "a=[21.3]");
  CHECK(stored_by_array(31, "\0\0\0\0\0\0\xF8\x3F"s) == "a=[1.5]");
  CHECK(stored_by_array(32, "\x09\0\0\0\x01\x80"s) ==
        "a=[false,false,false,false,false,false,false,true,true]");
  CHECK(stored_by_array(33, "a\0\0"s) == R"(a=["a",""])");
  CHECK(stored_by_array(34, "\x01\x01\0\0\0\0\0\0"s) == "a=[257]");
  CHECK(stored_by_array(24, "") == "a=[]");
  // These store nothing.
  CHECK(stored_by_array(24, "abc") == "applied");
  CHECK(stored_by_array(30, "\0\0\x80\x7F"s) == "applied");
  CHECK(stored_by_array(32, "\xFF\xFF\xFF\xFF\x01") == "applied");
  CHECK(stored_by_array(33, "a") == "applied");
}

TEST_CASE("sparkplug: payloads that are not taken") {
  const std::string good = named("a", number(10, 1));
  CHECK(stored_by_data(good + delimited(4, "SPBV1.0_COMPRESSED")) == "ignored");
  CHECK(stored_by_data(good + delimited(2, "\x70")) == "rejected");
  CHECK(stored_by_data(good + named("b", delimited(15, "\xFF"))) == "rejected");
  std::string deep = good;
  for (int i = 0; i < 33; ++i) {
    deep = named("t", delimited(18, deep));
  }
  CHECK(stored_by_data(deep) == "rejected");
}

}  // namespace
}  // namespace edgestate::test
