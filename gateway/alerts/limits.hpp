#pragma once

#include <functional>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/alerts/alert_options.hpp"
#include "gateway/alerts/glob_index.hpp"
#include "storage/live/value.hpp"

namespace edgestate::alerts {

/// The result of comparing a value with a rule.
enum class Standing : std::uint8_t {
  breaks,
  /// Back inside the limit, but not as far as `clear`.
  near,
  clears,
  /// Such as text, where the rule wants a number.
  not_comparable,
};

Standing compare(const LimitRule& rule, const Value& value);

/// The user's rules and those of `low_battery`, indexed so that a reading in range costs about the
/// same however many there are.
class Limits {
 public:
  using Visit = std::function<void(const LimitRule&)>;

  explicit Limits(const AlertOptions& options);
  Limits(const Limits&) = delete;
  Limits& operator=(const Limits&) = delete;

  /// Visits the rules that this reading breaks; twice, if two of a rule's globs fit the device.
  void for_each_broken(std::string_view device, std::string_view field, const Value& value,
                       const Visit& visit) const;
  /// The rule of that name, if it applies to this reading.
  const LimitRule* find(std::string_view name, std::string_view device,
                        std::string_view field) const;
  /// The rule for a battery's charge in per cent, whatever its field is called. Null if it is off.
  const LimitRule* battery_level() const;

 private:
  /// The rules that share a `field`.
  struct FieldRules {
    /// No number in this range breaks a bound of any of them.
    double lowest_safe = -std::numeric_limits<double>::infinity();
    double highest_safe = std::numeric_limits<double>::infinity();
    bool any_equals = false;
    GlobIndex<std::vector<const LimitRule*>> by_device;
  };

  static FieldRules index(const std::vector<const LimitRule*>& rules);

  std::multimap<std::string, LimitRule, std::less<>> by_name_;
  GlobIndex<FieldRules> by_field_;
};

}  // namespace edgestate::alerts
