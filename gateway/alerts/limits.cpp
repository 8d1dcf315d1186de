#include "gateway/alerts/limits.hpp"

#include <algorithm>
#include <array>

#include "gateway/core/numbers.hpp"
#include "gateway/core/text.hpp"

namespace edgestate::alerts {
namespace {

/// What the supported ecosystems call a battery's charge in per cent.
constexpr std::array battery_level_fields{
    "battery",          "Battery",          "batt",
    "*.battery",        "*battery.percent", "battery.level",
    "battery_level",    "battery_percent",  "battery_percentage",
    "BatteryPercentage"};
/// A battery's level wanders with the temperature, so it must rise this much to count as changed.
constexpr int battery_margin = 5;

std::vector<LimitRule> battery_rules(int level) {
  const std::string name(built_in_rule::low_battery);
  const Bound bound{.limit = static_cast<double>(level),
                    .clear = static_cast<double>(std::min(level + battery_margin, 100))};
  std::vector<LimitRule> rules;
  rules.reserve(battery_level_fields.size() + 2);
  for (const char* field : battery_level_fields) {
    rules.push_back({.name = name, .field = field, .below = bound});
  }
  rules.push_back({.name = name, .field = "battery_low", .equals = true});
  rules.push_back({.name = name, .field = "battery_ok", .equals = false});
  return rules;
}

bool same_word(std::string_view one, std::string_view other) {
  return std::ranges::equal(one, other, {}, to_lower, to_lower);
}

/// The value as a bool. Devices also send "on", "off", "true", "false" and numbers.
std::optional<bool> truth_in(const Value& value) {
  if (const bool* flag = std::get_if<bool>(&value)) {
    return *flag;
  }
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    if (same_word(*text, "on") || same_word(*text, "true")) {
      return true;
    }
    if (same_word(*text, "off") || same_word(*text, "false")) {
      return false;
    }
  }
  const std::optional<double> number = real_in(value);
  return number ? std::optional(*number != 0) : std::nullopt;
}

/// What devices send in place of a value when they have none.
bool says_no_value(std::string_view text) {
  constexpr std::array words{"", "unknown", "unavailable", "nan", "null"};
  return std::ranges::any_of(words, [text](const char* word) { return same_word(text, word); });
}

/// None if the two cannot be compared.
std::optional<bool> is_equal(const std::variant<bool, double, std::string>& wanted,
                             const Value& value) {
  const std::optional<bool> truth = truth_in(value);
  if (const bool* flag = std::get_if<bool>(&wanted)) {
    return truth ? std::optional(*truth == *flag) : std::nullopt;
  }
  if (const double* number = std::get_if<double>(&wanted)) {
    const bool* flag = std::get_if<bool>(&value);
    const std::optional<double> given = flag ? std::optional(*flag ? 1.0 : 0.0) : real_in(value);
    return given ? std::optional(*given == *number) : std::nullopt;
  }
  const auto& word = std::get<std::string>(wanted);
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    if (same_word(*text, word)) {
      return true;
    }
    return says_no_value(*text) ? std::nullopt : std::optional(false);
  }
  // The user put quotes around what the device sends as a number or a bool.
  const std::optional<double> quoted_number = real_in(std::string_view(word));
  const std::optional<bool> quoted_truth = truth_in(std::string_view(word));
  if (quoted_number) {
    return is_equal(*quoted_number, value);
  }
  return quoted_truth ? is_equal(*quoted_truth, value) : std::nullopt;
}

}  // namespace

Standing compare(const LimitRule& rule, const Value& value) {
  if (rule.equals) {
    const std::optional<bool> equal = is_equal(*rule.equals, value);
    if (!equal) {
      return Standing::not_comparable;
    }
    return *equal ? Standing::breaks : Standing::clears;
  }
  const std::optional<double> number = real_in(value);
  if (!number) {
    return Standing::not_comparable;
  }
  if ((rule.above && *number > rule.above->limit) || (rule.below && *number < rule.below->limit)) {
    return Standing::breaks;
  }
  if ((rule.above && *number > rule.above->clear) || (rule.below && *number < rule.below->clear)) {
    return Standing::near;
  }
  return Standing::clears;
}

Limits::Limits(const AlertOptions& options) {
  for (const LimitRule& rule : options.rules) {
    by_name_.emplace(rule.name, rule);
  }
  if (options.low_battery > 0) {
    for (const LimitRule& rule : battery_rules(options.low_battery)) {
      by_name_.emplace(rule.name, rule);
    }
  }
  std::map<std::string, std::vector<const LimitRule*>> sharing_a_field;
  for (const auto& [name, rule] : by_name_) {
    sharing_a_field[rule.field].push_back(&rule);
  }
  std::map<std::string, FieldRules> indexed;
  for (const auto& [field, rules] : sharing_a_field) {
    indexed.emplace(field, index(rules));
  }
  by_field_ = GlobIndex(std::move(indexed));
}

Limits::FieldRules Limits::index(const std::vector<const LimitRule*>& rules) {
  FieldRules indexed;
  std::map<std::string, std::vector<const LimitRule*>> by_glob;
  for (const LimitRule* rule : rules) {
    indexed.any_equals |= rule->equals.has_value();
    if (rule->above) {
      indexed.highest_safe = std::min(indexed.highest_safe, rule->above->limit);
    }
    if (rule->below) {
      indexed.lowest_safe = std::max(indexed.lowest_safe, rule->below->limit);
    }
    for (const std::string& glob : rule->match) {
      by_glob[glob].push_back(rule);
    }
  }
  indexed.by_device = GlobIndex(std::move(by_glob));
  return indexed;
}

void Limits::for_each_broken(std::string_view device, std::string_view field, const Value& value,
                             const Visit& visit) const {
  by_field_.for_each_match(field, [&](const FieldRules& candidates) {
    if (!candidates.any_equals) {
      const std::optional<double> number = real_in(value);
      if (!number || (*number >= candidates.lowest_safe && *number <= candidates.highest_safe)) {
        return;
      }
    }
    candidates.by_device.for_each_match(device, [&](const std::vector<const LimitRule*>& rules) {
      for (const LimitRule* rule : rules) {
        if (compare(*rule, value) == Standing::breaks) {
          visit(*rule);
        }
      }
    });
  });
}

const LimitRule* Limits::find(std::string_view name, std::string_view device,
                              std::string_view field) const {
  const auto fits_device = [device](const std::string& glob) {
    return glob_matches(glob, device);
  };
  for (auto [named, end] = by_name_.equal_range(name); named != end; ++named) {
    const LimitRule& rule = named->second;
    if (glob_matches(rule.field, field) && std::ranges::any_of(rule.match, fits_device)) {
      return &rule;
    }
  }
  return nullptr;
}

const LimitRule* Limits::battery_level() const {
  return find(built_in_rule::low_battery, "", battery_level_fields.front());
}

}  // namespace edgestate::alerts
