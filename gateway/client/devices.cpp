#include <fmt/core.h>
#include <simdjson.h>
#include <strings.h>

#include <algorithm>
#include <array>

#include "gateway/client/api.hpp"
#include "gateway/client/commands.hpp"
#include "gateway/client/describe.hpp"
#include "gateway/client/failure.hpp"
#include "gateway/client/listing.hpp"
#include "gateway/core/text.hpp"
#include "storage/live/value.hpp"

namespace edgestate::client {
namespace {

void for_each_device(const HttpClient& gateway, const ListFilter& filter,
                     const std::function<void(Json)>& visit) {
  simdjson::dom::parser parser;
  std::string cursor;
  do {
    std::string path = "/api/v1/devices?limit=500";
    add_parameter(path, "q", filter.text);
    add_parameter(path, "group", filter.group);
    add_parameter(path, "status", filter.status);
    add_parameter(path, "stale", filter.stale ? "true" : "");
    add_parameter(path, "area", filter.area);
    add_parameter(path, "problem", filter.problems ? "true" : "");
    add_parameter(path, "cursor", cursor);
    const Json page = parser.parse(call(gateway, {.path = path}).body);
    for (const Json device : simdjson::dom::array(page["devices"])) {
      visit(device);
    }
    cursor = page["next"].is_null() ? "" : std::string_view(page["next"]);
  } while (!cursor.empty());
}

void print_json_list(const HttpClient& gateway, const ListFilter& filter) {
  ListPrinter printer({.name = "devices"}, ListFormat::json);
  for_each_device(gateway, filter, [&printer](Json device) { printer.add(device); });
  printer.finish();
}

/// Most fleets have no names, or no problems, and their lists need no column for them.
std::vector<std::vector<Cell>> without_empty_columns(std::vector<std::vector<Cell>> rows) {
  // The last column, of readings, always stays.
  for (std::size_t column = rows.front().size() - 1; column-- > 0;) {
    const auto is_blank = [column](const std::vector<Cell>& row) {
      return row[column].text.empty();
    };
    if (std::all_of(rows.begin() + 1, rows.end(), is_blank)) {
      for (std::vector<Cell>& row : rows) {
        row.erase(row.begin() + static_cast<std::ptrdiff_t>(column));
      }
    }
  }
  return rows;
}

void print_list(const HttpClient& gateway, const ListFilter& filter) {
  std::vector<std::vector<Cell>> rows{list_heading()};
  std::size_t problems = 0;
  for_each_device(gateway, filter, [&](Json device) {
    rows.push_back(list_row(device));
    problems += is_problem(device) ? 1 : 0;
  });
  if (rows.size() == 1) {
    fmt::print(stderr, "no devices\n");
    return;
  }
  const std::size_t count = rows.size() - 1;
  print_table(without_empty_columns(std::move(rows)));
  if (problems > 0) {
    fmt::print(stderr, "{} of {} need{} attention\n", problems, count, problems == 1 ? "s" : "");
  }
}

void print_fresh_value(Json device, const std::string& field, bool json) {
  const simdjson::dom::object fresh = device["fields"];
  if (Json value; fresh[field].get(value) == simdjson::SUCCESS) {
    const bool bare = value.is_string() && !json;
    print(
        (bare ? printable(std::string_view(value), std::string::npos) : json_for_terminal(value)) +
        "\n");
    return;
  }
  const std::string id = text_at(device, "id");
  if (Json meta; device["meta"][field].get(meta) == simdjson::SUCCESS) {
    throw Failure(Exit::not_found, fmt::format(R"("{}" of {} is stale: {})", printable(field), id,
                                               describe_age(meta)));
  }
  throw Failure(Exit::not_found, fmt::format(R"({} has no reading "{}")", id, printable(field)));
}

/// What a failed sensor prints. The gateway takes it, unquoted, as "no reading".
bool means_no_reading(const std::string& text) {
  const char* word = text.c_str() + (text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  return std::ranges::any_of(std::array{"nan", "inf", "infinity"},
                             [&](const char* known) { return strcasecmp(word, known) == 0; });
}

/// A value is read as the payload of a one-field topic is: as JSON if it is that, else as text.
std::string patch_body(const std::vector<std::string>& assignments) {
  simdjson::dom::parser parser;
  std::string body = "{";
  for (const std::string& assignment : assignments) {
    const std::size_t equals = assignment.find('=');
    if (equals == 0 || equals == std::string::npos) {
      throw Failure(Exit::usage, fmt::format(R"("{}" is not NAME=VALUE, as in temperature=21.5)",
                                             printable(assignment)));
    }
    if (!is_valid_utf8(assignment)) {
      throw Failure(Exit::usage, fmt::format(R"("{}" is not UTF-8)", printable(assignment)));
    }
    body += body.size() > 1 ? "," : "";
    append_json_string(body, assignment.substr(0, equals));
    body += ':';
    const std::string value = assignment.substr(equals + 1);
    if (parser.parse(value).error() == simdjson::SUCCESS || means_no_reading(value)) {
      body += value;
    } else {
      append_json_string(body, value);
    }
  }
  return body + "}";
}

void print_reply(const HttpResponse& reply, bool json) {
  simdjson::dom::parser parser;
  const Json device = parser.parse(reply.body);
  if (json) {
    print(json_for_terminal(device) + "\n");
  } else {
    print_device(device);
  }
}

}  // namespace

int list_devices(const ClientOptions& options, const ListFilter& filter) {
  return run_command([&] {
    const HttpClient gateway(options.url, options.token);
    if (options.json) {
      print_json_list(gateway, filter);
    } else {
      print_list(gateway, filter);
    }
  });
}

int get_device(const ClientOptions& options, const std::string& id,
               const std::optional<std::string>& field) {
  return run_command([&] {
    const HttpResponse reply = call({options.url, options.token}, {.path = device_path(id)});
    if (field) {
      simdjson::dom::parser parser;
      print_fresh_value(parser.parse(reply.body), *field, options.json);
    } else {
      print_reply(reply, options.json);
    }
  });
}

int set_readings(const ClientOptions& options, const std::string& id,
                 const std::vector<std::string>& assignments) {
  return run_command([&] {
    const HttpRequest patch{
        .method = "PATCH", .path = device_path(id), .body = patch_body(assignments)};
    print_reply(call({options.url, options.token}, patch), options.json);
  });
}

int remove_device(const ClientOptions& options, const std::string& id) {
  return run_command([&] {
    const HttpClient gateway(options.url, options.token);
    // DELETE succeeds whether or not the device exists, which would hide a mistyped id.
    const HttpResponse last_state = call(gateway, {.path = device_path(id) + "?touch=false"});
    call(gateway, {.method = "DELETE", .path = device_path(id)});
    if (options.json) {
      print_reply(last_state, true);
    }
  });
}

}  // namespace edgestate::client
