#include "gateway/client/registry.hpp"

#include <fmt/core.h>
#include <simdjson.h>
#include <strings.h>

#include <algorithm>
#include <array>

#include "gateway/client/api.hpp"
#include "gateway/client/listing.hpp"
#include "gateway/core/text.hpp"
#include "storage/live/value.hpp"

namespace edgestate::client {
namespace {

constexpr std::string_view registry_path = "/api/v1/registry";

std::string entry_path(std::string_view id) {
  if (id.empty()) {
    throw Failure(Exit::usage, "the device's id is empty");
  }
  return fmt::format("{}/{}", registry_path, percent_encode(id));
}

bool is_any_of(const std::string& text, const std::array<const char*, 4>& words) {
  return std::ranges::any_of(words,
                             [&](const char* word) { return strcasecmp(text.c_str(), word) == 0; });
}

/// Only `watch` and `retired` are booleans. Other values go as text, so that a name can be "42".
void append_setting(std::string& body, std::string_view key, const std::string& value) {
  const bool is_flag = key == "watch" || key == "retired";
  if (value.empty()) {
    body += "null";
  } else if (is_flag && is_any_of(value, {"true", "yes", "on", "1"})) {
    body += "true";
  } else if (is_flag && is_any_of(value, {"false", "no", "off", "0"})) {
    body += "false";
  } else {
    append_json_string(body, value);
  }
}

std::string registry_patch(const std::vector<std::string>& changes) {
  std::string body = "{";
  for (const std::string& change : changes) {
    const std::size_t equals = change.find('=');
    if (equals == std::string::npos) {
      throw Failure(Exit::usage,
                    fmt::format(R"("{}" is not KEY=VALUE, as in area=Cellar)", printable(change)));
    }
    if (!is_valid_utf8(change)) {
      throw Failure(Exit::usage, fmt::format(R"("{}" is not UTF-8)", printable(change)));
    }
    const std::string key = change.substr(0, equals);
    body += body.size() > 1 ? "," : "";
    append_json_string(body, key);
    body += ':';
    append_setting(body, key, change.substr(equals + 1));
  }
  return body + "}";
}

std::vector<Cell> registry_row(Json entry) {
  const auto yes_if = [&](std::string_view key) {
    return Cell{entry[key].is_bool() ? "yes" : ""};
  };
  return {{text_at(entry, "id")},
          {text_at(entry, "name")},
          {text_at(entry, "area")},
          {text_at(entry, "ttl")},
          {text_at(entry, "muted_until"), Colour::yellow},
          yes_if("watch"),
          yes_if("retired")};
}

/// The API keys entries by id, whereas a row has the id among its columns.
void add_entry(ListPrinter& printer, std::string_view id, Json entry) {
  std::string row = simdjson::minify(entry);
  row.pop_back();
  row += row.size() > 1 ? R"(,"id":)" : R"("id":)";
  append_json_string(row, id);
  simdjson::dom::parser parser;
  printer.add(parser.parse(row + "}"));
}

void print_entries(const std::string& id, Json reply, ListFormat format) {
  if (format == ListFormat::json) {
    print(json_for_terminal(reply) + "\n");
    return;
  }
  ListPrinter printer(
      {.name = "entries",
       .csv_columns = {"id", "name", "area", "ttl", "muted_until", "watch", "retired"},
       .table_heading = {"DEVICE", "NAME", "AREA", "TTL", "MUTED UNTIL", "WATCH", "RETIRED"},
       .table_row = registry_row},
      format);
  if (id.empty()) {
    const simdjson::dom::object entries = reply["devices"];
    for (const auto [device, entry] : entries) {
      add_entry(printer, device, entry);
    }
  } else {
    add_entry(printer, id, reply);
  }
  printer.finish();
}

void send_and_print(const HttpClient& gateway, const RegistryRequest& request) {
  const ListFormat format = list_format(request.options.json, request.csv);
  const bool lists_all = request.id.empty() && request.changes.empty();
  HttpRequest sent{.path = lists_all ? std::string(registry_path) : entry_path(request.id)};
  if (!request.changes.empty()) {
    sent.method = "PATCH";
    sent.body = registry_patch(request.changes);
  }
  simdjson::dom::parser parser;
  print_entries(request.id, parser.parse(call(gateway, sent).body), format);
}

}  // namespace

int edit_registry(const RegistryRequest& request) {
  return run_command([&] {
    send_and_print({request.options.url, request.options.token}, request);
  });
}

int edit_known_device(const RegistryRequest& request) {
  return run_command([&] {
    const HttpClient gateway(request.options.url, request.options.token);
    if (gateway.send({.path = entry_path(request.id)}).status == 404) {
      call(gateway, {.path = device_path(request.id) + "?touch=false"});
    }
    send_and_print(gateway, request);
  });
}

}  // namespace edgestate::client
