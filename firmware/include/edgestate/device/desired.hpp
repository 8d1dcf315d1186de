#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "edgestate/device/text_writer.hpp"

namespace edgestate::device {

/// One value that the gateway asks for. It points into the message, so it ends with the callback.
/// Each conversion gives nothing for a value of another type.
struct Desired {
  std::string_view name;
  /// The value as it was sent.
  std::string_view json;

  std::optional<double> number() const;
  /// Nothing for a number written with a fraction or an exponent, or outside 64 bits.
  std::optional<std::int64_t> integer() const;
  std::optional<bool> flag() const;
  /// Undoes the string's escapes into `storage`. Nothing if it does not fit.
  std::optional<std::string_view> text(Buffer storage) const;
};

}  // namespace edgestate::device
