#include "rig.hpp"

namespace edgestate::test {
namespace {

/// Checks that the order of the value and its datatype makes no difference.
std::string typed(std::string_view text, std::string_view datatype) {
  Rig rig;
  rig.send("homie/a/n/p/$datatype", datatype);
  rig.send("homie/a/n/p", text);
  rig.send("homie/b/n/p", text);
  rig.send("homie/b/n/p/$datatype", datatype);
  CHECK(rig.readings("homie/a") == rig.readings("homie/b"));
  return rig.readings("homie/a");
}

std::string description(const std::string& p, const std::string& q) {
  return R"({"nodes":{"n":{"properties":{"p":{"datatype":")" + p + R"("},"q":{"datatype":")" + q +
         R"("}}}}})";
}

TEST_CASE("homie: each datatype reads its text, and what does not fit falls back") {
  CHECK(typed("11.50", "string") == R"(n.p="11.50")");
  CHECK(typed("nan", "enum") == R"(n.p="nan")");
  CHECK(typed(" -007 ", "integer") == "n.p=-7");
  CHECK(typed("18446744073709551615", "integer") == "n.p=18446744073709551615");
  CHECK(typed("1.5", "integer") == "n.p=1.5");
  CHECK(typed("21", "float") == "n.p=21.0");
  CHECK(typed(".5", "float") == "n.p=0.5");
  CHECK(typed("ON", "boolean") == R"(n.p="ON")");
  CHECK(typed("null", "float") == R"(n.p="null")");
  CHECK(typed(R"("x")", "mystery") == R"(n.p="\"x\"")");
  CHECK(typed("[1]", "integer") == R"(n.p="[1]")");
  CHECK(typed("[1]", "json") == "n.p=[1]");
  CHECK(typed(R"({"a":"x","b":{"c":1}})", "json") == R"(n.p.a="x" n.p.b.c=1)");
}

TEST_CASE("homie: a new description types each value again, and each keeps its time") {
  Rig rig;
  rig.send("homie/5/a/n/p", R"({"k":"one"})");
  rig.wait(2s);
  rig.send("homie/5/a/n/q", R"({"k":"two"})");
  rig.wait(1s);
  rig.send("homie/5/a/$description", description("json", "json"));
  CHECK(rig.readings("homie/a") == R"(n.p.k="one" n.q.k="two")");
  CHECK(rig.age("homie/a", "n.p.k") == 3000);
  CHECK(rig.age("homie/a", "n.q.k") == 1000);
  rig.send("homie/5/a/$description", description("string", "json"));
  CHECK(rig.readings("homie/a") == R"(n.p="{\"k\":\"one\"}" n.q.k="two")");
  CHECK(rig.age("homie/a", "n.p") == 3000);
}

TEST_CASE("homie: a datatype neither freshens a replayed value nor brings back one that is gone") {
  Rig rig("[[group]]\nname = \"homie\"\nttl = \"1m\"\nkeep_stale = \"1h\"");
  rig.replay("homie/a/n/p", "1");
  rig.send("homie/a/n/p/$datatype", "float");
  CHECK(rig.readings("homie/a") == "n.p~1.0");
  CHECK(rig.status("homie/a") == "silent unheard");
  rig.wait(59min);
  rig.send("homie/a/n/q", "2");
  rig.wait(2min);
  rig.send("homie/a/n/p/$datatype", "string");
  CHECK(rig.readings("homie/a") == "n.q~2");
}

TEST_CASE("homie: a datatype does not apply a replayed text that the store passed over") {
  Rig rig("[[group]]\nname = \"homie\"\nttl = \"1m\"");
  rig.send("homie/a/n/p", "5");
  rig.replay("homie/a/n/p", "3");
  rig.replay("homie/a/n/p/$datatype", "float");
  CHECK(rig.readings("homie/a") == "n.p=5");
}

TEST_CASE("homie: forgotten metadata leaves the values, and no longer types new ones") {
  Rig rig;
  rig.send("homie/5/a/$description", description("string", "string"));
  rig.send("homie/5/a/n/p", "1");
  CHECK(rig.send("homie/5/a/$description", "{") == "ignored");
  rig.send("homie/5/a/$description", "");
  rig.send("homie/5/a/n/q", "2");
  CHECK(rig.readings("homie/a") == R"(n.p="1" n.q=2)");
}

TEST_CASE("homie: only $state ends offline, and a root is remembered before any value") {
  Rig rig;
  rig.replay("homie/5/child/$description", R"({"root":"hub"})");
  rig.replay("homie/5/hub/$state", "lost");
  rig.send("homie/5/hub/n/p", "1");
  rig.send("homie/5/child/n/p", "1");
  CHECK(rig.status("homie/hub") == "offline announced");
  CHECK(rig.status("homie/child") == "offline bridge");
  rig.send("homie/5/hub/$state", "ready");
  CHECK(rig.status("homie/child") == "online");
}

TEST_CASE("homie: datatypes count against the cap, and go with their device") {
  Rig rig;
  const std::uint64_t empty_bytes = rig.store.stats().used_bytes;
  rig.send("homie/a/n/p/$datatype", "string");
  CHECK(rig.ids().empty());
  CHECK(rig.store.stats().used_bytes > empty_bytes);
  rig.send("homie/a/$state", "");
  CHECK(rig.ids(Scope::stored).empty());
  rig.send("homie/a/n/p", "1");
  CHECK(rig.readings("homie/a") == "n.p=1");
}

}  // namespace
}  // namespace edgestate::test
