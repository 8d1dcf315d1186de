// Devices too large for one cell, of which an update unpacks only a part.

#include <algorithm>
#include <array>
#include <random>

#include "rig.hpp"

namespace edgestate::test {
namespace {

using Ordered = std::vector<std::pair<std::string, std::string>>;

std::vector<std::string> register_names(std::size_t count, const std::string& stem = "r") {
  std::vector<std::string> names(count);
  for (std::size_t i = 0; i < count; ++i) {
    names[i] = stem + std::to_string(i);
  }
  return names;
}

Fields zeros(const std::vector<std::string>& names) {
  Fields fields;
  for (const std::string& name : names) {
    fields.push_back(number(name, 0));
  }
  return fields;
}

Ordered in_order(const DeviceView& device) {
  Ordered readings;
  device.for_each_reading(
      [&](const Reading& reading) { readings.emplace_back(reading.name, json_of(reading.value)); });
  return readings;
}

std::size_t expiries(Rig& rig) {
  const auto is_expiry = [](const std::string& event) {
    return event.starts_with("expire ");
  };
  return static_cast<std::size_t>(std::ranges::count_if(rig.events(), is_expiry));
}

void apply_to(Ordered& readings, const FieldChange& change) {
  const auto held = std::ranges::find(readings, change.name, &Ordered::value_type::first);
  if (held == readings.end() && change.value) {
    readings.emplace_back(change.name, json_of(*change.value));
  } else if (change.value) {
    held->second = json_of(*change.value);
  } else if (held != readings.end()) {
    readings.erase(held);
  }
}

TEST_CASE("a large device keeps its values, its order and its notes through any edits") {
  const auto names = register_names(500);
  const std::string text(3000, 'x');
  std::mt19937 random(1);
  Rig rig;
  const std::uint64_t empty = rig.store.stats().used_bytes;
  Ordered expected;
  std::string note;
  for (int step = 0; step < 400; ++step) {
    std::map<std::string_view, std::optional<Value>> changes;
    for (auto left = step % 50 == 0 ? 300 : 1 + random() % 12; left > 0; --left) {
      std::optional<Value>& value = changes[names[random() % names.size()]];
      if (const auto kind = random() % 60; kind == 0) {
        value = std::string_view(text).substr(0, random() % text.size());
      } else if (kind < 20) {
        value = std::string_view(text).substr(0, random() % 128);
      } else if (kind < 59) {
        value = std::int64_t{step} << (random() % 50);
      }
    }
    Fields fields;
    for (const auto& [name, value] : changes) {
      apply_to(expected, fields.emplace_back(FieldChange{name, value}));
    }
    note = std::to_string(step);
    const std::array notes{NoteChange{"step", note}};
    rig.wait(1s);
    REQUIRE(rig.observe({.device = "g/a", .notes = notes}, fields).outcome == Outcome::applied);
    REQUIRE(in_order(rig.view("g/a")) == expected);
    REQUIRE(rig.view("g/a").note("step") == note);
    rig.store.verify();
  }
  rig.apply({.device = "g/a", .removes = true});
  CHECK(rig.store.stats().used_bytes == empty);
}

TEST_CASE("the readings that updates leave alone still expire and go on time") {
  Rig rig(with_group({.ttl = Ttl{60s}, .keep_stale = 100s}));
  const auto names = register_names(1000);
  rig.send("g/a", zeros(names));
  const auto run_for = [&](std::chrono::seconds length) {
    for (; length > 0s; --length) {
      rig.wait(1s);
      rig.send("g/a", {number("r500", 1)});
    }
  };
  run_for(59s);
  CHECK(expiries(rig) == 0);
  run_for(1s);
  CHECK(expiries(rig) == 999);
  run_for(99s);
  CHECK(rig.stale("g/a").size() == 999);
  run_for(1s);
  CHECK(in_order(rig.view("g/a")) == Ordered{{"r500", "1"}});
  rig.store.verify();
}

TEST_CASE("a shorter TTL that comes with one field reaches all the others") {
  Rig rig;
  const auto names = register_names(1000);
  rig.send("g/a", zeros(names));
  rig.wait(50s);
  rig.observe({.device = "g/a", .traits = Traits{.ttl = Ttl{60s}}}, {number("r0", 1)});
  rig.wait(10s);
  CHECK(expiries(rig) == 999);
}

TEST_CASE("deleting fields of a large device never takes more memory") {
  Rig rig;
  const auto names = register_names(400);
  std::mt19937 random(1);
  for (const std::string& name : names) {
    rig.wait(Duration{random() % 1000});
    rig.send("g/a", {number(name, std::int64_t{1} << (random() % 60))});
  }
  for (const std::string& name : names) {
    const std::uint64_t before = rig.store.groups().at(0).used_bytes;
    rig.send("g/a", {{.name = name}});
    REQUIRE(rig.store.groups().at(0).used_bytes <= before);
  }
}

TEST_CASE("a field is found among names whose ids differ only in their high bits") {
  Rig rig;
  const auto early = register_names(300, "early");
  rig.send("g/a", zeros(early));
  for (std::size_t count = early.size(); count < 65'536; count += 4000) {
    const std::string id = "g/" + std::to_string(count);
    rig.send(id, zeros(register_names(std::min<std::size_t>(4000, 65'536 - count), id)));
  }
  const auto late = register_names(300, "late");
  rig.send("g/a", zeros(late));
  rig.send("g/a", {number("late100", 7)});
  const Texts fresh = rig.fresh("g/a");
  CHECK(fresh.size() == 600);
  CHECK(fresh.at("late100") == "7");
  CHECK(fresh.at("early100") == "0");
}

}  // namespace
}  // namespace edgestate::test
