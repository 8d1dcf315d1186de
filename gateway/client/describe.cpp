#include "gateway/client/describe.hpp"

#include <fmt/core.h>

#include <cmath>
#include <map>
#include <optional>

#include "gateway/core/escaping.hpp"
#include "gateway/core/text.hpp"

namespace edgestate::client {
namespace {

using JsonObject = simdjson::dom::object;

constexpr std::size_t listed_readings = 3;
constexpr std::size_t listed_bytes = 24;
constexpr std::size_t shown_bytes = 256;

/// A string goes without quotes where that cannot be taken for anything else.
std::string describe_value(Json value, std::size_t most_bytes) {
  std::string_view text;
  simdjson::dom::parser parser;
  const bool plain = value.get(text) == simdjson::SUCCESS && !text.empty() &&
                     text.find_first_of(" \"") == std::string_view::npos &&
                     parser.parse(text.data(), text.size()).error() != simdjson::SUCCESS;
  return printable(plain ? std::string(text) : simdjson::minify(value), most_bytes);
}

std::string time_ago(Json seconds, std::string_view if_unknown) {
  return seconds.is_null() ? std::string(if_unknown) : human_duration(double(seconds)) + " ago";
}

std::string last_heard(Json device) {
  return time_ago(device["last_seen_age_s"],
                  text_at(device, "status") == "missing" ? "never" : "unknown");
}

/// A gateway of an earlier release lacks some members.
std::optional<double> number_at(Json object, std::string_view key) {
  double number = 0;
  return object[key].get(number) == simdjson::SUCCESS ? std::optional(number) : std::nullopt;
}

std::string info_at(Json device, std::string_view key) {
  Json info;
  return device["info"].get(info) == simdjson::SUCCESS ? text_at(info, key) : "";
}

/// With a space before it; empty if it is not known.
std::string unit_of(Json meta) {
  const std::string unit = text_at(meta, "unit");
  return unit.empty() ? "" : " " + unit;
}

/// The device's name. Empty if its id already ends with it.
std::string own_name(Json device) {
  const std::string name = info_at(device, "name");
  return text_at(device, "id").ends_with("/" + name) ? "" : name;
}

Cell problem_cell(Json device) {
  if (!text_at(device, "muted_until").empty()) {
    return {"muted", Colour::faint};
  }
  if (!is_problem(device)) {
    return {};
  }
  const std::optional<double> age = number_at(device, "since_age_s");
  return {age ? "for " + human_duration(*age) : "yes", Colour::red};
}

/// Such as "usually every 5m; overdue after 14m".
std::string rhythm_text(Json device) {
  const std::optional<double> interval = number_at(device, "interval_s");
  const std::optional<double> timeout = number_at(device, "ttl_s");
  std::string text = interval ? "usually every " + human_duration(*interval) + "; " : "";
  text += timeout ? "overdue after " + human_duration(*timeout) : "online until told otherwise";
  bool learning = false;
  if (device["learning"].get(learning) == simdjson::SUCCESS && learning) {
    text += ", while it is still learning";
  }
  return text;
}

/// Stale readings are only counted: a bare value in a list would pass for a fresh one.
std::string reading_summary(Json device) {
  const JsonObject fresh = device["fields"];
  const JsonObject stale = device["stale"];
  std::string text;
  std::size_t listed = 0;
  for (const auto [name, value] : fresh) {
    if (listed++ == listed_readings) {
      text += fmt::format("+{} ", fresh.size() - listed_readings);
      break;
    }
    text += fmt::format("{}={}{} ", printable(name, listed_bytes),
                        describe_value(value, listed_bytes), text_at(device["meta"][name], "unit"));
  }
  return stale.size() == 0 ? text : fmt::format("{}({} stale)", text, stale.size());
}

Cell freshness(Json meta, bool fresh) {
  if (!fresh) {
    return {"stale", Colour::yellow};
  }
  const Json left = meta["expires_in_s"];
  if (left.is_null() || meta["ttl_s"].is_string()) {
    return {"fresh while online", Colour::green};
  }
  return {"fresh for " + human_duration(std::ceil(double(left))), Colour::green};
}

std::vector<Cell> heading(std::initializer_list<const char*> titles) {
  std::vector<Cell> cells;
  for (const char* title : titles) {
    cells.push_back({title, Colour::faint});
  }
  return cells;
}

void print_desired(Json device) {
  JsonObject desired;
  if (device["desired"].get(desired) != simdjson::SUCCESS || desired.size() == 0) {
    return;
  }
  std::vector<std::vector<Cell>> rows{heading({"DESIRED", "VALUE"})};
  for (const auto [name, value] : desired) {
    rows.push_back({{printable(name)}, {describe_value(value, shown_bytes)}});
  }
  print("\n");
  print_table(rows);
}

}  // namespace

std::string text_at(Json object, std::string_view key) {
  std::string_view text;
  return object[key].get(text) == simdjson::SUCCESS ? printable(text) : "";
}

std::string json_for_terminal(Json value) {
  return json_without_controls(simdjson::minify(value));
}

std::string describe_fields(Json fields) {
  std::string text;
  for (const auto [name, value] : JsonObject(fields)) {
    text += text.empty() ? "" : " ";
    text += fmt::format("{}={}", printable(name), describe_value(value, shown_bytes));
  }
  return text;
}

bool is_problem(Json device) {
  bool problem = false;
  return device["problem"].get(problem) == simdjson::SUCCESS && problem;
}

Cell describe_status(Json holder) {
  const std::string status = text_at(holder, "status");
  const std::string reason = text_at(holder, "reason");
  return {reason.empty() ? status : fmt::format("{} ({})", status, reason),
          colour_of_status(status)};
}

std::vector<Cell> list_heading() {
  return heading({"DEVICE", "NAME", "AREA", "STATUS", "PROBLEM", "LAST HEARD", "READINGS"});
}

std::vector<Cell> list_row(Json device) {
  return {{text_at(device, "id")},  {own_name(device)},   {info_at(device, "area")},
          describe_status(device),  problem_cell(device), {last_heard(device)},
          {reading_summary(device)}};
}

void print_device(Json device) {
  std::vector<std::vector<Cell>> facts;
  const auto add = [&facts](const char* label, const Cell& cell) {
    if (!cell.text.empty()) {
      facts.push_back({{label, Colour::faint}, cell});
    }
  };
  add("device", {text_at(device, "id")});
  for (const char* key : {"name", "area", "model", "manufacturer", "power"}) {
    add(key, {info_at(device, key)});
  }
  add("group", {text_at(device, "group")});
  add("status", describe_status(device));
  add("problem", problem_cell(device));
  add("last heard", {last_heard(device)});
  add("rhythm", {rhythm_text(device)});
  print_table(facts);

  // Looking a key up in simdjson walks the object, and a device can have thousands.
  std::map<std::string_view, Json> metas;
  for (const auto [name, meta] : JsonObject(device["meta"])) {
    metas.emplace(name, meta);
  }
  std::vector<std::vector<Cell>> rows{heading({"READING", "VALUE", "STATE", "MEASURED", "ORIGIN"})};
  for (const bool fresh : {true, false}) {
    for (const auto [name, value] : JsonObject(device[fresh ? "fields" : "stale"])) {
      const Json meta = metas.at(name);
      rows.push_back({{printable(name)},
                      {describe_value(value, shown_bytes) + unit_of(meta),
                       fresh ? Colour::plain : Colour::faint},
                      freshness(meta, fresh),
                      {time_ago(meta["age_s"], "unknown")},
                      {text_at(meta, "origin")}});
    }
  }
  if (rows.size() > 1) {
    print("\n");
    print_table(rows);
  }
  print_desired(device);
}

std::string describe_age(Json meta) {
  return "measured " + time_ago(meta["age_s"], "at an unknown time");
}

}  // namespace edgestate::client
