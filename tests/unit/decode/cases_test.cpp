#include <simdjson.h>

#include <cmath>
#include <fstream>

#include "rig.hpp"

namespace edgestate::test {
namespace {

using simdjson::dom::element;

std::string text_at(element object, std::string_view key) {
  std::string_view text;
  return object[key].get(text) == simdjson::SUCCESS ? std::string(text) : "";
}

bool has(element object, std::string_view key) {
  return object[key].error() == simdjson::SUCCESS;
}

/// `placeholder` is such as "iso-60".
std::string time_text(const std::string& placeholder) {
  const std::size_t dash = placeholder.find('-');
  const std::string form = placeholder.substr(0, dash);
  const std::int64_t seconds = start_seconds - std::stoi(placeholder.substr(dash + 1));
  if (form == "iso") {
    return format_time(WallTime{std::chrono::seconds{seconds}}).substr(0, 19) + "Z";
  }
  return std::to_string(form == "ms" ? seconds * 1000 : seconds);
}

std::string payload_of(element message) {
  std::string payload = text_at(message, "payload");
  // Other double braces are those of a template.
  for (const char* opener : {"{{iso-", "{{s-", "{{ms-"}) {
    for (std::size_t open = 0; (open = payload.find(opener)) != std::string::npos;) {
      const std::size_t length = payload.find("}}", open) - open;
      payload.replace(open, length + 2, time_text(payload.substr(open + 2, length - 2)));
    }
  }
  const std::string hex = text_at(message, "payload_hex");
  for (std::size_t i = 0; i < hex.size(); i += 2) {
    payload += static_cast<char>(std::stoi(hex.substr(i, 2), nullptr, 16));
  }
  return payload;
}

/// Spelt one way for each value, so that an integer still differs from a float.
std::string canonical(const Value& value) {
  std::string json;
  append_json(json, value);
  simdjson::dom::parser parser;
  return simdjson::minify(parser.parse(json).value());
}

void check_values(element wanted, std::string_view key,
                  const std::map<std::string, std::string>& held) {
  if (!has(wanted, key)) {
    return;
  }
  for (const auto [name, value] : simdjson::dom::object(wanted[key])) {
    const std::string field(name);
    INFO(key, ": ", field);
    CHECK((held.contains(field) ? held.at(field) : "not there") == simdjson::minify(value));
  }
}

void check_texts(element wanted, std::string_view key,
                 const std::map<std::string, std::string, std::less<>>& held) {
  if (!has(wanted, key)) {
    return;
  }
  for (const auto [name, value] : simdjson::dom::object(wanted[key])) {
    const auto found = held.find(name);
    const std::string label(name);
    INFO(key, ": ", label);
    CHECK((found == held.end() ? "" : found->second) ==
          (value.is_null() ? "" : std::string(std::string_view(value))));
  }
}

void check_lacks(element wanted, std::string_view key,
                 const std::map<std::string, std::string>& held) {
  if (!has(wanted, key)) {
    return;
  }
  for (const std::string_view field : simdjson::dom::array(wanted[key])) {
    INFO(key, ": ", field);
    CHECK_FALSE(held.contains(std::string(field)));
  }
}

void check_device(const DeviceView& device, element wanted) {
  const Status status = device.presence().status;
  std::map<std::string, std::string> fresh;
  std::map<std::string, std::string> stale;
  std::map<std::string, std::string> all;
  device.for_each_reading([&](const Reading& reading) {
    (reading.fresh ? fresh : stale).emplace(reading.name, canonical(reading.value));
    all.emplace(reading.name, canonical(reading.value));
  });
  check_values(wanted, "fields", status == Status::offline ? all : fresh);
  check_values(wanted, "stale", stale);
  check_lacks(wanted, "absent", all);
  check_lacks(wanted, "not_fresh", fresh);
  const Description description = device.description();
  const DeviceInfo& info = description.info;
  check_texts(wanted, "units", description.units);
  check_texts(wanted, "info",
              {{"name", info.name},
               {"area", info.area},
               {"model", info.model},
               {"manufacturer", info.manufacturer},
               {"power", info.power}});
  if (has(wanted, "problem")) {
    CHECK(device.problem() == bool(wanted["problem"]));
  }
  if (has(wanted, "status")) {
    CHECK(name_of(status) == text_at(wanted, "status"));
  }
}

/// Plays a case's steps as a broker would: it keeps retained messages, and replays them at a start.
void play(Rig& rig, element steps, bool replay_backwards) {
  std::vector<std::pair<std::string, std::string>> retained;
  const auto retain = [&retained](element message) {
    const std::string topic = text_at(message, "topic");
    std::erase_if(retained, [&topic](const auto& held) { return held.first == topic; });
    if (std::string payload = payload_of(message); !payload.empty()) {
      retained.emplace_back(topic, std::move(payload));
    }
  };
  const auto replay = [&] {
    for (std::size_t i = 0; i < retained.size(); ++i) {
      const auto& [topic, payload] = retained[replay_backwards ? retained.size() - 1 - i : i];
      rig.replay(topic, payload);
    }
  };
  for (const element step : simdjson::dom::array(steps)) {
    if (has(step, "before_start")) {
      retain(step);
    }
  }
  replay();
  bool running = true;
  for (const element step : simdjson::dom::array(steps)) {
    rig.wait(has(step, "wait") ? Duration{std::llround(1000 * double(step["wait"]))} : 1ms);
    if (has(step, "gateway")) {
      running = text_at(step, "gateway") == "start";
      if (running) {
        rig.restart(1ms);
        replay();
      }
    } else if (has(step, "topic") && !has(step, "before_start")) {
      if (has(step, "retain")) {
        retain(step);
      }
      if (running) {
        rig.send(text_at(step, "topic"), payload_of(step));
      }
    }
  }
}

void run_case(element the_case, const std::string& config, bool replay_backwards) {
  INFO(text_at(the_case, "name"), ", with the configuration: ", config);
  Rig rig(config);
  play(rig, the_case["messages"], replay_backwards);

  const simdjson::dom::object expected = the_case["expect"];
  INFO("devices: ", rig.ids());
  CHECK(rig.store.stats().devices == expected.size());
  for (const auto [id, wanted] : expected) {
    const std::string name(id);
    INFO(name);
    check_device(rig.device(id), wanted);
  }
  rig.store.verify();
}

void run_cases(const std::string& file) {
  std::ifstream lines(CASES_FOLDER "/" + file);
  simdjson::dom::parser parser;
  int count = 0;
  for (std::string line; std::getline(lines, line); ++count) {
    const element the_case = parser.parse(line);
    const std::string config = text_at(the_case, "config");
    const std::string one_preset = "[mqtt]\npresets = [\"" + text_at(the_case, "preset") + "\"]";
    run_case(the_case, config.empty() ? one_preset : config, /*replay_backwards=*/false);
    run_case(the_case, config, /*replay_backwards=*/true);
  }
  CHECK(count > 0);
}

TEST_CASE("the cases of the native preset and custom sources") {
  run_cases("native.jsonl");
}

TEST_CASE("the cases of the home presets") {
  run_cases("home.jsonl");
}

TEST_CASE("the cases of gaps, replays, failed sensors and wrong clocks") {
  run_cases("truth.jsonl");
}

TEST_CASE("the cases of other layouts") {
  run_cases("layouts.jsonl");
}

TEST_CASE("the cases from users' reports") {
  run_cases("reports.jsonl");
}

TEST_CASE("the cases of systems that often run without discovery") {
  run_cases("direct.jsonl");
}

TEST_CASE("the cases of discovery") {
  run_cases("discovery.jsonl");
}

TEST_CASE("the cases of the field presets") {
  run_cases("field.jsonl");
}

}  // namespace
}  // namespace edgestate::test
