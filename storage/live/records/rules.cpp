#include "storage/live/records/rules.hpp"

#include <algorithm>
#include <utility>

#include "storage/live/glob.hpp"

namespace edgestate::live {
namespace {

std::string_view first_segment_of(std::string_view id) {
  return id.substr(0, id.find('/'));
}

bool rule_matches(const GroupRule& rule, std::string_view id) {
  if (rule.match.empty()) {
    return id.starts_with(rule.name) && id.substr(rule.name.size()).starts_with('/');
  }
  return std::ranges::any_of(rule.match, [id](const auto& glob) { return glob_matches(glob, id); });
}

/// The first segment that all of a rule's globs have, or else its name.
std::string_view home_segment_of(const GroupRule& rule) {
  if (rule.match.empty()) {
    return rule.name;
  }
  const std::string_view segment = first_segment_of(rule.match.front());
  const auto is_under_it = [segment](const std::string& glob) {
    return first_segment_of(glob) == segment;
  };
  const bool is_fixed = segment.find('*') == std::string_view::npos;
  return is_fixed && std::ranges::all_of(rule.match, is_under_it) ? segment : rule.name;
}

std::vector<FieldTtl> most_specific_first(std::vector<FieldTtl> list) {
  std::ranges::stable_sort(list, std::greater{}, [](const FieldTtl& item) {
    const bool is_exact = item.pattern.find('*') == std::string::npos;
    return std::pair{is_exact, item.pattern.size()};
  });
  return list;
}

void override_with(Policy& policy, const GroupOptions& options, std::uint64_t store_bytes) {
  policy.ttl = options.ttl.value_or(policy.ttl);
  policy.keep_stale = options.keep_stale.value_or(policy.keep_stale);
  policy.retained = options.retained.value_or(policy.retained);
  policy.ignore_offline = options.ignore_offline.value_or(policy.ignore_offline);
  policy.pinned = options.pinned.value_or(policy.pinned);
  if (options.max_memory) {
    policy.max_bytes = options.max_memory;
  } else if (options.memory_share) {
    policy.max_bytes =
        static_cast<std::uint64_t>(*options.memory_share * static_cast<double>(store_bytes));
  }
  policy.units.insert(policy.units.begin(), options.units.begin(), options.units.end());
}

void take_preset(Policy& policy, const GroupOptions& options, std::uint64_t store_bytes) {
  override_with(policy, options, store_bytes);
  policy.preset_field_ttl = most_specific_first(options.field_ttl);
}

void take_group(Policy& policy, const GroupOptions& options, std::uint64_t store_bytes) {
  override_with(policy, options, store_bytes);
  policy.user_set_ttl = policy.user_set_ttl || options.ttl.has_value();
  policy.user_set_keep_stale = policy.user_set_keep_stale || options.keep_stale.has_value();
  const std::vector<FieldTtl> own = most_specific_first(options.field_ttl);
  policy.user_field_ttl.insert(policy.user_field_ttl.begin(), own.begin(), own.end());
}

}  // namespace

const Ttl* find_ttl(const std::vector<FieldTtl>& list, std::string_view field) {
  for (const FieldTtl& item : list) {
    if (glob_matches(item.pattern, field)) {
      return &item.ttl;
    }
  }
  return nullptr;
}

Rules::Rules(StoreSettings settings) : settings_(std::move(settings)) {
  for (const auto& [name, options] : settings_.source_defaults) {
    sources_.emplace(name, static_cast<std::uint8_t>(sources_.size() + 1));
  }
  unconfigured_policies_ = resolve(nullptr);
  for (const GroupRule& rule : settings_.groups) {
    policies_.emplace(rule.name, resolve(&rule));
    own_sources_.emplace(rule.name, source_of(home_segment_of(rule)));
    for (const std::string& id : rule.expect) {
      const auto takes_it = [&](const GroupRule& other) {
        return &other == &rule || rule_matches(other, id);
      };
      expected_.emplace(id, std::ranges::find_if(settings_.groups, takes_it)->name);
    }
  }
}

std::vector<Policy> Rules::resolve(const GroupRule* rule) const {
  const auto fallback = std::ranges::find(settings_.groups, default_group, &GroupRule::name);
  std::vector<Policy> policies(1);
  for (const auto& [name, options] : settings_.source_defaults) {
    take_preset(policies.emplace_back(), options, settings_.max_memory);
  }
  for (Policy& policy : policies) {
    if (fallback != settings_.groups.end() && &*fallback != rule) {
      take_group(policy, fallback->options, settings_.max_memory);
    }
    if (rule != nullptr) {
      take_group(policy, rule->options, settings_.max_memory);
    }
  }
  return policies;
}

Placement Rules::place(std::string_view id) const {
  const auto expected = expected_.find(id);
  const bool is_expected = expected != expected_.end();
  return {.group = is_expected ? expected->second : match_group(id),
          .source = source_of(first_segment_of(id)),
          .expected = is_expected};
}

std::string_view Rules::match_group(std::string_view id) const {
  for (const GroupRule& rule : settings_.groups) {
    if (rule_matches(rule, id)) {
      return rule.name;
    }
  }
  return id.starts_with('/') ? default_group : first_segment_of(id);
}

std::uint8_t Rules::source_of(std::string_view first_segment) const {
  const auto found = sources_.find(first_segment);
  return found == sources_.end() ? 0 : found->second;
}

const std::vector<Policy>& Rules::policies_of(std::string_view group) const {
  const auto found = policies_.find(group);
  return found == policies_.end() ? unconfigured_policies_ : found->second;
}

const Policy& Rules::own_policy_of(std::string_view group) const {
  const auto found = own_sources_.find(group);
  return policies_of(group)[found != own_sources_.end() ? found->second : source_of(group)];
}

bool Rules::pins(const Placement& placement) const {
  return placement.expected || own_policy_of(placement.group).pinned;
}

}  // namespace edgestate::live
