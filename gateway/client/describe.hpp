#pragma once

#include <simdjson.h>

#include <cstddef>
#include <string>
#include <vector>

#include "gateway/client/terminal.hpp"

/// The API's JSON as text for people. All of it is safe for a terminal.
namespace edgestate::client {

using Json = simdjson::dom::element;

/// The string under `key`; empty if it is null or absent.
std::string text_at(Json object, std::string_view key);

/// Compact JSON, with escapes for the control characters that JSON allows but terminals obey.
std::string json_for_terminal(Json value);

/// Each member as `name=value`, with the values spelt as `set` takes them.
std::string describe_fields(Json fields);

bool is_problem(Json device);

/// "silent (timeout)", from a device or a status event.
Cell describe_status(Json holder);

/// A device as one row under `list_heading`.
std::vector<Cell> list_row(Json device);
std::vector<Cell> list_heading();

/// Prints a device with all of its readings.
void print_device(Json device);

/// Why a stale reading is stale, such as "measured 5m ago".
std::string describe_age(Json meta);

}  // namespace edgestate::client
