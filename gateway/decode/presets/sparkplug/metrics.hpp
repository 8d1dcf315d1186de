#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "gateway/decode/decoding.hpp"
#include "gateway/decode/presets/sparkplug/table.hpp"
#include "gateway/decode/presets/sparkplug/wire.hpp"

namespace edgestate::decode::sparkplug {

/// What a payload's metrics hold besides fields.
struct Findings {
  /// Only of a birth.
  std::vector<Declaration> declarations;
  std::optional<std::uint64_t> bd_seq;
  std::size_t unknown_aliases = 0;
};

/// Adds the metrics to the message's fields, with names and datatypes from the table.
Findings add_metrics(Decoding& message, const Envelope& payload, const MetricTable& table,
                     bool is_birth);

}  // namespace edgestate::decode::sparkplug
