#include "rig.hpp"

namespace edgestate::test {
namespace {

std::map<std::string, Ttl> ttls_of(const DeviceView& device) {
  std::map<std::string, Ttl> ttls;
  device.for_each_reading([&](const Reading& reading) { ttls.emplace(reading.name, reading.ttl); });
  return ttls;
}

TEST_CASE("the first rule that matches takes an id; others go by their first segment") {
  Rig rig(
      {.groups = {{.name = "cold", .match = {"z/Freezer*"}}, {.name = "all", .match = {"z/*"}}}});
  for (const auto& [id, group] : Texts{{"z/Freezer/1", "cold"},
                                       {"z/Lamp", "all"},
                                       {"barn/a/b", "barn"},
                                       {"bare", "bare"},
                                       {"/odd", "default"}}) {
    rig.send(id, {number("t", 1)});
    CHECK(rig.view(id).group() == group);
  }
}

TEST_CASE("a setting comes from the group, then the default group, then the source") {
  Rig rig({.groups = {{.name = "mine",
                       .match = {"z/mine"},
                       .options = {.field_ttl = {{"*", Ttl{1s}}, {"a.*", Ttl{2s}}}}},
                      {.name = "default", .options = {.field_ttl = {{"b", Ttl{3s}}}}}},
           .source_defaults = {
               {"z", {.ttl = Ttl{25h}, .field_ttl = {{"b", Ttl{4s}}, {"c", Ttl{5s}}}}}}});
  for (const char* id : {"z/mine", "z/other", "y/other"}) {
    rig.send(id, {number("a.x", 1), number("b", 1), number("c", 1)});
  }
  using Ttls = std::map<std::string, Ttl>;
  CHECK(rig.view("z/mine").ttl() == Ttl{25h});
  CHECK(ttls_of(rig.view("z/mine")) == Ttls{{"a.x", Ttl{2s}}, {"b", Ttl{1s}}, {"c", Ttl{1s}}});
  CHECK(ttls_of(rig.view("z/other")) == Ttls{{"a.x", Ttl{25h}}, {"b", Ttl{3s}}, {"c", Ttl{5s}}});
  CHECK(ttls_of(rig.view("y/other")) == Ttls{{"a.x", Ttl{5min}}, {"b", Ttl{3s}}, {"c", Ttl{5min}}});
}

TEST_CASE("past 1,024 groups, first segments share the default group until one is free") {
  Rig rig;
  for (std::size_t i = 0; i < limits::groups + 2; ++i) {
    rig.send(std::to_string(i) + "/a", {number("t", 1)});
  }
  CHECK(rig.view("1023/a").group() == "1023");
  CHECK(rig.view("1024/a").group() == "default");
  CHECK(rig.store.groups().size() == limits::groups + 1);
  rig.apply({.device = "7/a", .removes = true});
  rig.send("late/a", {number("t", 1)});
  CHECK(rig.view("late/a").group() == "late");
  rig.store.verify();
}

TEST_CASE("new settings come to hold for what is stored, a slice at a time") {
  Rig rig;
  for (int i = 0; i < 3000; ++i) {
    rig.send("g/" + std::to_string(i), {number("t", 1)});
  }
  rig.now += 1min;
  bool accepted = false;
  rig.store.reconfigure(
      {.groups = {{.name = "quick", .match = {"g/1*"}, .options = {.ttl = Ttl{1s}}}}}, rig.now,
      [&](const auto& refusal) { accepted = !refusal; });
  int slices = 0;
  while (rig.store.maintain(rig.now)) {
    ++slices;
    rig.store.verify();
  }
  CHECK(accepted);
  CHECK(slices > 10);
  CHECK(rig.fresh("g/1").empty());
  CHECK(rig.status("g/2") == "online");
  CHECK(rig.store.groups().at(1).silent == 1111);
}

TEST_CASE("bad settings are refused with their cause") {
  Rig rig;
  CHECK(rig.reconfigure({.max_memory = 1000}).starts_with("max_memory must be from 512 KiB"));
  CHECK(rig.reconfigure({.groups = {{.name = "a"}, {.name = "a"}}}) ==
        R"(two groups are named "a")");
  CHECK_THROWS_AS(Store({.samples = 0}, rig.now, 1), std::invalid_argument);
}

}  // namespace
}  // namespace edgestate::test
