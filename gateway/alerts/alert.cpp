#include "gateway/alerts/alert.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>
#include <simdjson.h>

namespace edgestate::alerts {
namespace {

constexpr std::array<std::string_view, 3> state_names{"firing", "resolved", "withdrawn"};

std::string_view state_name(Alert::State state) {
  return state_names.at(static_cast<std::size_t>(state));
}

}  // namespace

void write_members(JsonWriter& json, const Alert& alert) {
  json.member("id", alert.id);
  json.member("rule", alert.rule);
  json.member_or_null("device", alert.device);
  json.member("state", state_name(alert.state));
  json.member("since", alert.since);
  json.member("text", alert.text);
  json.member("flapping", alert.flapping);
  if (!alert.value.empty()) {
    json.member("field", alert.field);
    json.member_as_json("value", alert.value);
  }
}

std::string to_record(const Alert& alert) {
  std::string record;
  JsonWriter json(record);
  json.begin_object();
  json.member("id", alert.id);
  json.member("rule", alert.rule);
  json.member("device", alert.device);
  json.member("field", alert.field);
  json.member("value_json", alert.value);
  json.member("state", state_name(alert.state));
  json.member("flapping", alert.flapping);
  json.member("since_ms", std::int64_t{alert.since.time_since_epoch().count()});
  json.member("text", alert.text);
  json.end_object();
  // Records are held in memory, by the thousand.
  record.shrink_to_fit();
  return record;
}

SharedAlert from_record(std::string_view record) {
  try {
    simdjson::dom::parser parser;
    const simdjson::dom::element json = parser.parse(record.data(), record.size());
    const auto text_of = [&json](std::string_view key) {
      return std::string(json[key].get_string().value());
    };
    const auto* const state = std::ranges::find(state_names, text_of("state"));
    if (state == state_names.end()) {
      return nullptr;
    }
    return std::make_shared<const Alert>(
        Alert{.id = text_of("id"),
              .rule = text_of("rule"),
              .device = text_of("device"),
              .field = text_of("field"),
              .value = text_of("value_json"),
              .state = static_cast<Alert::State>(state - state_names.begin()),
              .flapping = json["flapping"].get_bool().value(),
              .since = WallTime{Duration{json["since_ms"].get_int64().value()}},
              .text = text_of("text")});
  } catch (const simdjson::simdjson_error&) {
    return nullptr;
  }
}

std::string fingerprint(std::string_view text) {
  // FNV-1a.
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char letter : text) {
    hash = (hash ^ static_cast<unsigned char>(letter)) * 0x100000001B3;
  }
  return fmt::format("{:016x}", hash);
}

}  // namespace edgestate::alerts
