#include "gateway/alerts/settings.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>
#include <simdjson.h>

#include "gateway/core/numbers.hpp"
#include "gateway/settings/spelling.hpp"
#include "gateway/settings/values.hpp"
#include "storage/live/settings.hpp"

namespace edgestate {
namespace {

constexpr std::size_t most_rules = 1000;

double to_limit(const Entry& entry) {
  const Setting setting = entry.setting();
  const std::optional<double> number = real_in(std::string_view(setting.text));
  if (!number) {
    setting.fail(fmt::format("{} is not a number such as -15 or 2.5, with no unit",
                             in_quotes(setting.text)));
  }
  return *number;
}

std::variant<bool, double, std::string> to_wanted_value(const Entry& entry) {
  simdjson::dom::parser parser;
  const simdjson::dom::element value = parser.parse(entry.json());
  if (value.is_bool()) {
    return value.get_bool().value();
  }
  if (value.is_number()) {
    return value.get_double().value();
  }
  return std::string(value.get_string().value());
}

std::optional<Bound> read_bound(const Entry& table, std::string_view key) {
  const auto entry = table.find(key);
  return entry ? std::optional(Bound{to_limit(*entry), to_limit(*entry)}) : std::nullopt;
}

void read_clear(const Entry& entry, LimitRule& rule) {
  if (rule.above.has_value() == rule.below.has_value()) {
    entry.fail("goes with just one of above and below; make a rule for each");
  }
  Bound& bound = rule.above ? *rule.above : *rule.below;
  bound.clear = to_limit(entry);
  if (rule.above ? bound.clear > bound.limit : bound.clear < bound.limit) {
    entry.fail(fmt::format("must be at {} {}, since the alert ends there",
                           rule.above ? "most" : "least", bound.limit));
  }
}

void read_condition(const Entry& table, LimitRule& rule) {
  rule.above = read_bound(table, "above");
  rule.below = read_bound(table, "below");
  if (const auto equals = table.find("equals")) {
    if (rule.above || rule.below) {
      equals->fail("cannot be used with above or below; make a rule for each");
    }
    rule.equals = to_wanted_value(*equals);
  } else if (!rule.above && !rule.below) {
    table.fail("needs above, below or equals");
  }
  if (rule.above && rule.below && rule.below->limit > rule.above->limit) {
    table.find("below")->fail(
        "is more than above, so every value would fire; a rule fires outside its range");
  }
  if (const auto clear = table.find("clear")) {
    read_clear(*clear, rule);
  }
}

LimitRule read_rule(const Entry& table) {
  LimitRule rule;
  table.read("name", rule.name);
  table.read("field", rule.field);
  if (rule.name.empty() || rule.field.empty()) {
    table.fail(R"(needs a name and a field, such as name = "freezer warm", field = "temperature")");
  }
  if (rule.name.size() > limits::name_bytes) {
    table.find("name")->fail(fmt::format("is longer than {} bytes", limits::name_bytes));
  }
  if (const auto match = table.find("match")) {
    rule.match.clear();
    table.read("match", rule.match);
    if (rule.match.empty()) {
      match->fail("is empty; leave it out for all devices");
    }
  }
  if (const auto hold = table.find("for")) {
    rule.hold = to_duration(hold->setting(), Duration{});
  }
  read_condition(table, rule);
  return rule;
}

}  // namespace

PartKeys alert_keys() {
  return {{"home_assistant", {"discovery"}},
          {"alerts", {"hold", "low_battery"}},
          {"rule",
           {"name", "match", "field", "above", "below", "equals", "for", "clear"},
           /*repeats=*/true}};
}

AlertOptions read_alerts(const Entry& top) {
  AlertOptions options;
  const Entry shared = top.table("alerts");
  if (const auto hold = shared.find("hold")) {
    options.hold = to_duration(hold->setting(), Duration{});
  }
  if (const auto low_battery = shared.find("low_battery")) {
    Setting level = low_battery->setting();
    level.text.erase(level.text.find_last_not_of("% ") + 1);
    options.low_battery = to_integer(level, 0, 100);
  }
  std::set<std::string> names;
  for (const Entry& table : top.tables("rule")) {
    if (options.rules.size() == most_rules) {
      table.fail(fmt::format("there may be at most {} rules", most_rules));
    }
    const LimitRule& rule = options.rules.emplace_back(read_rule(table));
    if (std::ranges::count(built_in_rule::all, rule.name) > 0) {
      table.find("name")->fail("is the name of a built-in rule");
    }
    if (!names.insert(rule.name).second) {
      table.find("name")->fail(fmt::format("another rule is named {}", in_quotes(rule.name)));
    }
  }
  return options;
}

bool read_home_assistant_discovery(const Entry& top) {
  bool discovery = false;
  top.table("home_assistant").read("discovery", discovery);
  return discovery;
}

}  // namespace edgestate
