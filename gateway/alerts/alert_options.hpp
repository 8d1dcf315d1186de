#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "storage/live/time.hpp"

namespace edgestate {

namespace built_in_rule {
inline constexpr std::string_view not_reporting = "not_reporting";
inline constexpr std::string_view low_battery = "low_battery";
inline constexpr std::string_view bridge = "bridge";
inline constexpr std::string_view gateway = "gateway";
inline constexpr std::array all{not_reporting, low_battery, bridge, gateway};
}  // namespace built_in_rule

/// One side of the range that a reading must stay in.
struct Bound {
  /// A reading past this breaks the rule.
  double limit = 0;
  /// The alert ends once a reading is back at this.
  double clear = 0;
};

/// A `[[rule]]`. It has `equals`, or else one or both bounds.
struct LimitRule {
  std::string name;
  /// Globs of device ids.
  std::vector<std::string> match{"*"};
  /// A glob of field names.
  std::string field;
  std::optional<Bound> above;
  std::optional<Bound> below;
  std::optional<std::variant<bool, double, std::string>> equals;
  /// How long the rule must be broken before it fires: the key `for`.
  Duration hold{};
};

struct AlertOptions {
  /// How long a device, a bridge or the gateway must have a problem before its alert fires.
  Duration hold = std::chrono::minutes{1};
  /// In per cent. Zero turns the rule off.
  int low_battery = 15;
  std::vector<LimitRule> rules;
};

}  // namespace edgestate
