#pragma once

#include <string>

#include "gateway/control/deadline.hpp"
#include "gateway/control/json.hpp"

namespace edgestate::control {

/// As the snapshot file holds it.
std::string encode_deadline(const Deadline& deadline);
/// Throws `simdjson::simdjson_error`.
Deadline decode_deadline(Element json);

}  // namespace edgestate::control
