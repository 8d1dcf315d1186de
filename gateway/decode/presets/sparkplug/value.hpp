#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "gateway/decode/fields.hpp"
#include "gateway/decode/presets/sparkplug/wire.hpp"

namespace edgestate::decode::sparkplug {

/// The text itself. Throws `Rejection` if it is not UTF-8.
std::string_view checked_text(std::string_view text);

/// None for what cannot be a reading, such as a file or NaN. An array's text is kept in `fields`.
std::optional<Value> value_of(const Metric& metric, std::uint32_t datatype, Fields& fields);

}  // namespace edgestate::decode::sparkplug
