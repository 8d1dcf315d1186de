#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/live/settings.hpp"

namespace edgestate::live {

inline constexpr std::string_view default_group = "default";

/// The settings that hold for a device, with nothing left out.
struct Policy {
  Ttl ttl{std::chrono::minutes{5}};
  Duration keep_stale = std::chrono::days{7};
  /// Whether the two above come from a `[[group]]`, and not from a preset or the built-in values.
  bool user_set_ttl = false;
  bool user_set_keep_stale = false;
  RetainedPolicy retained = RetainedPolicy::stale;
  bool ignore_offline = false;
  /// In each of these lists, the first pattern that matches a field is used.
  std::vector<FieldTtl> user_field_ttl;
  std::vector<FieldTtl> preset_field_ttl;
  std::vector<FieldUnit> units;

  // These two apply to a whole group, so read them only from `Rules::own_policy_of`.
  bool pinned = false;
  std::optional<std::uint64_t> max_bytes;
};

/// The TTL of the first pattern that matches the field, or null.
const Ttl* find_ttl(const std::vector<FieldTtl>& list, std::string_view field);

/// Where the settings put an id.
struct Placement {
  /// The group's name. It points into the id or the rules, so it must not outlive either.
  std::string_view group;
  std::uint8_t source = 0;
  bool expected = false;
};

/// The store's settings, worked out once for every pair of a group and a source.
class Rules {
 public:
  /// Maps each expected id to the name of its group.
  using Expected = std::map<std::string, std::string_view, std::less<>>;

  explicit Rules(StoreSettings settings);
  Rules(const Rules&) = delete;
  Rules& operator=(const Rules&) = delete;

  const StoreSettings& settings() const { return settings_; }
  const Expected& expected() const { return expected_; }

  Placement place(std::string_view id) const;
  bool is_configured(std::string_view group) const { return policies_.contains(group); }
  /// Indexed by `Placement::source`.
  const std::vector<Policy>& policies_of(std::string_view group) const;
  /// The policy for the group as a whole. It has the defaults of the source that all the group's
  /// globs start with or, failing that, of the source named like the group.
  const Policy& own_policy_of(std::string_view group) const;
  bool pins(const Placement& placement) const;

 private:
  std::uint8_t source_of(std::string_view first_segment) const;
  std::string_view match_group(std::string_view id) const;
  std::vector<Policy> resolve(const GroupRule* rule) const;

  StoreSettings settings_;
  std::map<std::string_view, std::uint8_t> sources_;
  std::map<std::string_view, std::vector<Policy>> policies_;
  std::map<std::string_view, std::uint8_t> own_sources_;
  std::vector<Policy> unconfigured_policies_;
  Expected expected_;
};

}  // namespace edgestate::live
