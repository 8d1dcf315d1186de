#include "gateway/client/past.hpp"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <cmath>
#include <ctime>
#include <map>

#include "gateway/client/api.hpp"
#include "gateway/client/listing.hpp"
#include "gateway/core/text.hpp"
#include "gateway/decode/timestamp.hpp"
#include "storage/clock/system_clock.hpp"

namespace edgestate::client {
namespace {

WallTime date_at(Json item, std::string_view key) {
  const auto date = decode::parse_date_time(std::string_view(item[key]));
  if (!date) {
    throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE);
  }
  return *date;
}

std::tm local_time(WallTime at) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(at.time_since_epoch());
  return fmt::localtime(static_cast<std::time_t>(seconds.count()));
}

Cell outage_length(Json outage) {
  if (outage["to"].is_null()) {
    return {"ongoing", Colour::red};
  }
  const std::chrono::duration<double> length = date_at(outage, "to") - date_at(outage, "from");
  const std::string removed = text_at(outage, "removed");
  return {human_duration(length.count()) + (removed.empty() ? "" : ", then " + removed)};
}

std::vector<Cell> outage_row(Json outage) {
  const std::string kind = text_at(outage, "kind");
  Cell status = describe_status(outage);
  if (status.text.empty()) {
    status = {kind == "broker" ? "unreachable" : "not running", Colour::faint};
  }
  return {{fmt::format("{:%F %T}", local_time(date_at(outage, "from")))},
          outage_length(outage),
          {kind},
          {text_at(outage, "device")},
          status};
}

std::vector<Cell> uptime_row(Json device) {
  // Rounded down, so that only a device that was never down shows 100%.
  const double percent = std::floor(std::round(double(device["uptime"]) * 1e6) / 100) / 100;
  return {{text_at(device, "device")},
          {fmt::format("{:6.2f}%", percent)},
          {std::to_string(std::uint64_t(device["outages"]))},
          {human_duration(double(device["down_s"]))},
          {human_duration(double(device["seen_s"]))}};
}

std::vector<Cell> bucket_row(Json bucket) {
  const double mean(bucket["mean"]);
  const double range = double(bucket["max"]) - double(bucket["min"]);
  // Enough decimals for a hundredth of the range.
  const int decimals = static_cast<int>(std::clamp(2 - std::floor(std::log10(range)), 0.0, 17.0));
  return {{fmt::format("{:%F %R}", local_time(date_at(bucket, "from")))},
          {simdjson::minify(bucket["min"])},
          {range > 0 ? fmt::format("{:.{}f}", mean, decimals) : simdjson::minify(bucket["mean"])},
          {simdjson::minify(bucket["max"])}};
}

/// A date with no zone is local time, as in the tables. The gateway judges any other text.
std::string with_zone(const std::string& time) {
  for (const char* layout :
       {"%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S"}) {
    std::tm given{};
    given.tm_isdst = -1;
    const char* end = strptime(time.c_str(), layout, &given);
    if (end == nullptr || *end != '\0') {
      continue;
    }
    const int day = given.tm_mday;
    const std::time_t seconds = std::mktime(&given);
    // mktime takes 30 February for a day in March, and strptime 26 for a year.
    if (seconds < 0 || given.tm_mday != day) {
      throw Failure(Exit::usage,
                    fmt::format(R"("{}" is not a date such as 2026-03-01)", printable(time)));
    }
    return format_time(WallTime{std::chrono::seconds{seconds}});
  }
  return time;
}

std::string with_range(std::string path, const PastQuery& query) {
  add_parameter(path, "since", with_zone(query.since));
  add_parameter(path, "until", with_zone(query.until));
  return path;
}

int print_pages(const ClientOptions& options, const PastQuery& query, const std::string& route,
                const ListLayout& layout) {
  return run_command([&] {
    ListPrinter printer(layout, list_format(options.json, query.csv));
    const HttpClient gateway(options.url, options.token);
    simdjson::dom::parser parser;
    std::string cursor;
    do {
      std::string path = with_range(route, query);
      add_parameter(path, "device", query.device);
      add_parameter(path, "group", query.group);
      add_parameter(path, "kind", query.kind);
      add_parameter(path, "limit", query.limit.empty() ? "1000" : query.limit);
      add_parameter(path, "cursor", cursor);
      const Json page = parser.parse(call(gateway, {.path = path}).body);
      const simdjson::dom::array items = page[layout.name];
      // "No outages" would be a false all-clear for a mistyped id.
      if (items.size() == 0 && cursor.empty() && !query.device.empty()) {
        call(gateway, {.path = device_path(query.device) + "?touch=false"});
      }
      for (const Json item : items) {
        printer.add(item);
      }
      cursor = page["next"].is_null() ? "" : std::string_view(page["next"]);
    } while (!cursor.empty() && query.limit.empty());
    printer.finish();
  });
}

std::string_view why_no_buckets(std::string_view cause) {
  static const std::map<std::string_view, std::string_view> advice{
      {"off", "history.max_disk is 0"},
      {"no_such_field", "the device has no reading of that name"},
      {"not_a_number", "its value is not a number"},
      {"no_room", "too many fields are recorded; raise history.max_disk"}};
  const auto found = advice.find(cause);
  return found == advice.end() ? "no fresh reading was recorded in that time" : found->second;
}

void print_buckets(Json reply, ListFormat format) {
  ListPrinter printer({.name = "buckets",
                       .csv_columns = {"from", "min", "mean", "max"},
                       .table_heading = {"FROM", "MIN", "MEAN", "MAX"},
                       .table_row = bucket_row},
                      format);
  simdjson::dom::parser parser;
  for (const Json bucket : simdjson::dom::array(reply["buckets"])) {
    printer.add(parser.parse(fmt::format(
        R"({{"from":"{}","min":{},"mean":{},"max":{}}})",
        format_time(WallTime{Duration{std::int64_t(bucket.at(0))}}), simdjson::minify(bucket.at(1)),
        simdjson::minify(bucket.at(2)), simdjson::minify(bucket.at(3)))));
  }
  printer.finish();
}

}  // namespace

int print_outages(const ClientOptions& options, const PastQuery& query) {
  return print_pages(
      options, query, "/api/v1/outages",
      {.name = "outages",
       .csv_columns = {"kind", "device", "status", "reason", "from", "to", "removed"},
       .table_heading = {"FROM", "LASTED", "KIND", "DEVICE", "STATUS"},
       .table_row = outage_row});
}

int print_uptimes(const ClientOptions& options, const PastQuery& query) {
  return print_pages(options, query, "/api/v1/uptime",
                     {.name = "devices",
                      .csv_columns = {"device", "uptime", "outages", "down_s", "seen_s"},
                      .table_heading = {"DEVICE", "UPTIME", "OUTAGES", "DOWN", "SEEN"},
                      .table_row = uptime_row});
}

int print_history(const ClientOptions& options, const PastQuery& query) {
  return run_command([&] {
    const ListFormat format = list_format(options.json, query.csv);
    if (query.device.empty() || query.since.empty()) {
      throw Failure(Exit::usage, "the device's id and --since must not be empty");
    }
    std::string path = with_range("/api/v1/history/" + percent_encode(query.device), query);
    add_parameter(path, "field", query.field);
    simdjson::dom::parser parser;
    const Json reply = parser.parse(call({options.url, options.token}, {.path = path}).body);
    if (const std::string cause = text_at(reply, "why_empty"); !cause.empty()) {
      throw Failure(Exit::not_found,
                    fmt::format(R"(no history of "{}" of {}: {})", printable(query.field),
                                printable(query.device), why_no_buckets(cause)));
    }
    if (format == ListFormat::json) {
      print(simdjson::minify(reply) + "\n");
    } else {
      print_buckets(reply, format);
    }
  });
}

}  // namespace edgestate::client
