#include <bit>
#include <cmath>
#include <limits>
#include <random>

#include "rig.hpp"
#include "storage/live/glob.hpp"

namespace edgestate::test {
namespace {

std::vector<std::string> numbered_names(std::size_t count) {
  std::vector<std::string> names(count);
  for (std::size_t i = 0; i < count; ++i) {
    names[i] = "f" + std::to_string(i);
  }
  return names;
}

TEST_CASE("an update changes only the fields it carries, and the last of a repeated one counts") {
  Rig rig;
  rig.send("g/a", {number("t", 1), number("rh", 40)});
  rig.send("g/a", {number("t", 2), number("new", 5), number("t", 3)});
  CHECK(rig.fresh("g/a") == Texts{{"t", "3"}, {"rh", "40"}, {"new", "5"}});
}

TEST_CASE("deleting a field takes those under it, and no others") {
  Rig rig;
  rig.send("g/a", {number("wifi", 1), number("wifi.rssi", 2), number("wifi2", 3)});
  rig.send("g/a", {{.name = "wifi"}, number("wifi.ssid", 4)});
  CHECK(rig.fresh("g/a") == Texts{{"wifi2", "3"}, {"wifi.ssid", "4"}});
  rig.send("g/absent", {{.name = "x"}});
  CHECK_FALSE(rig.has("g/absent"));
  rig.store.verify();
}

TEST_CASE("values come back as they were sent") {
  const std::string long_text(limits::value_bytes, 'x');
  const std::vector<std::pair<Value, std::string>> cases{
      {true, "true"},
      {std::numeric_limits<std::int64_t>::min(), "-9223372036854775808"},
      {std::numeric_limits<std::uint64_t>::max(), "18446744073709551615"},
      {21.5, "21.5"},
      {1.0, "1.0"},
      {-0.0, "-0.0"},
      {0.1 + 0.2, "0.30000000000000004"},
      {1e-300, "1e-300"},
      {"007"sv, R"("007")"},
      {""sv, R"("")"},
      {"a\0\"\\\n"sv, R"("a\u0000\"\\\n")"},
      {JsonArray{"[1,{}]"}, "[1,{}]"},
      {std::string_view(long_text), '"' + long_text + '"'}};
  Rig rig;
  for (const auto& [value, json] : cases) {
    REQUIRE(rig.send("g/a", {{"v", value}}) == Outcome::applied);
    CHECK(rig.fresh("g/a").at("v") == json);
    rig.store.verify();
  }
}

TEST_CASE("every finite float comes back bit for bit") {
  std::mt19937_64 random(7);
  Rig rig;
  for (int i = 0; i < 20'000; ++i) {
    const auto digits = static_cast<std::int64_t>(random()) >> (random() % 64);
    const double decimal = static_cast<double>(digits) / std::pow(10.0, i % 9);
    const double sent = i % 2 == 0 ? decimal : std::bit_cast<double>(random());
    if (std::isfinite(sent)) {
      rig.send("g/a", {{"v", sent}});
      rig.view("g/a").for_each_reading([sent](const Reading& reading) {
        REQUIRE(std::bit_cast<std::uint64_t>(std::get<double>(reading.value)) ==
                std::bit_cast<std::uint64_t>(sent));
      });
    }
  }
}

TEST_CASE("past a limit an update changes nothing, and at the limit it applies") {
  Rig rig;
  const std::string longest(limits::name_bytes, 'n');
  const std::string too_long = longest + 'n';
  const std::string too_large(limits::value_bytes + 1, 'v');
  CHECK(rig.send(longest, {number(longest, 1)}) == Outcome::applied);
  CHECK(rig.send(too_long, {number("t", 1)}) == Outcome::bad_id);
  CHECK(rig.send("", {number("t", 1)}) == Outcome::bad_id);

  const std::vector<std::string> names = numbered_names(limits::fields);
  Fields all;
  for (const std::string& name : names) {
    all.push_back(number(name, 1));
  }
  CHECK(rig.send("g/a", all) == Outcome::applied);
  const Texts before = rig.fresh("g/a");
  CHECK(before.size() == limits::fields);
  CHECK(rig.send("g/a", {number("f0", 2), number("extra", 1)}) == Outcome::too_many_fields);
  CHECK(rig.send("g/a", {number("f0", 2), number(too_long, 1)}) == Outcome::name_too_long);
  CHECK(rig.send("g/a", {{"f0", std::string_view(too_large)}}) == Outcome::value_too_large);
  CHECK(rig.fresh("g/a") == before);
  CHECK(rig.send("g/a", {number("extra", 1), {.name = "f0"}}) == Outcome::applied);
  rig.store.verify();
}

TEST_CASE("a late reading is skipped field by field, and a tie applies") {
  Rig rig;
  rig.send("g/a", {{"t", 1.5, rig.ago(10s)}});
  rig.send("g/a", {{"t", 2.5, rig.ago(11s)}, {"rh", 3.5, rig.ago(11s)}});
  rig.send("g/a", {{"t", std::nullopt, rig.ago(11s)}});
  CHECK(rig.fresh("g/a") == Texts{{"t", "1.5"}, {"rh", "3.5"}});
  rig.send("g/a", {{"t", 4.5, rig.ago(10s)}});
  CHECK(rig.fresh("g/a").at("t") == "4.5");
}

TEST_CASE("notes wait in a placeholder, stay apart from fields, and go with the device") {
  Rig rig;
  const std::string table(5000, 't');
  const std::vector<NoteChange> notes{{"t", table}};
  rig.apply({.device = "g/a", .notes = notes, .availability = Availability::offline});
  CHECK_FALSE(rig.store.find("g/a", rig.now));
  CHECK(rig.store.groups().empty());

  rig.replay("g/a", {number("t", 1)});
  CHECK(rig.status("g/a") == "offline/announced");
  rig.send("g/a", {{.name = "t"}});
  CHECK(rig.view("g/a").note("t") == table);
  rig.apply({.device = "g/a", .removes = true});
  CHECK(rig.store.stats().used_bytes == 0);
}

TEST_CASE("a scan resumes in id order whatever changed, with missing devices in their places") {
  Rig rig({.groups = {{.name = "g", .expect = {"g/b", "g/d", "g/z"}}}});
  for (const char* id : {"g/d", "g/a", "g/c", "g/é"}) {
    rig.send(id, {number("t", 1)});
  }
  Lines seen;
  const auto take_two = [&](const DeviceView& device) {
    seen.emplace_back(device.id());
    return seen.size() != 2;
  };
  CHECK_FALSE(rig.store.scan("", rig.now, Scope::listed, take_two));
  rig.apply({.device = "g/c", .removes = true});
  CHECK(rig.store.scan(std::string(seen.back()), rig.now, Scope::listed, take_two));
  CHECK(seen == Lines{"g/a", "g/b", "g/d", "g/z", "g/é"});
}

TEST_CASE("globs") {
  CHECK(glob_matches("a/*", "a/b/c"));
  CHECK(glob_matches("*", ""));
  CHECK(glob_matches("a*b*b", "abb"));
  CHECK_FALSE(glob_matches("a*b*b", "ab"));
  CHECK_FALSE(glob_matches("ab*ba", "aba"));
  CHECK_FALSE(glob_matches("a?", "ab"));
}

}  // namespace
}  // namespace edgestate::test
