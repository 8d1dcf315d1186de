#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/core/numbers.hpp"
#include "storage/live/value.hpp"

namespace edgestate::http {

/// One metric in Prometheus's text format 0.0.4. A name that ends in `_total` is a counter.
struct Metric {
  struct Label {
    std::string_view name;
    /// Valid UTF-8.
    std::string_view value;
  };

  std::string_view name;
  std::string_view help;

  /// Once, before all of its samples.
  void begin(std::string& out) const;
  void sample(std::string& out, std::initializer_list<Label> labels, Number value) const;
};

/// A reading as a sample: a number, a numeric string, or 1 and 0 for a bool, "on" and "off".
std::optional<Number> sample_of(const Value& value);

}  // namespace edgestate::http
