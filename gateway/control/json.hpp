#pragma once

// Private to this folder, which is compiled as one unit: simdjson's header is slow to compile.
#include <simdjson.h>

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace edgestate::control {

using Element = simdjson::dom::element;
/// An object's members. A repeated key has its last value.
using Members = std::map<std::string_view, Element>;

/// The members of a request's body, which live in `parser`. Throws `Refusal`, which shows
/// `example`.
Members parse_body(simdjson::dom::parser& parser, std::string_view body, std::string_view example);

Members members_of(simdjson::dom::object object);
/// Throws `simdjson::simdjson_error` unless it is an array of strings.
std::vector<std::string> texts_of(Element array);

std::string json_strings(std::span<const std::string> texts);
std::string compact_json(Element value);

/// Whether two JSON texts mean the same: 21 equals 21.0, and the order of keys does not count.
bool same_json(const std::string& one, const std::string& other);

}  // namespace edgestate::control
