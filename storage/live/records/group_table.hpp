#pragma once

#include <array>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "storage/live/records/candidate_pool.hpp"
#include "storage/live/records/rules.hpp"
#include "storage/live/records/ttl_queue.hpp"

namespace edgestate::live {

struct Group {
  Group(BlockPool& pool, std::string_view group_name, std::shared_ptr<const Rules> its_rules);

  TtlQueue& queue_of(const Record& record) { return record.pinned ? pinned : evictable; }
  const TtlQueue& queue_of(const Record& record) const {
    return record.pinned ? pinned : evictable;
  }

  std::string name;
  std::shared_ptr<const Rules> rules;
  const std::vector<Policy>& policies;
  const Policy& own_policy;
  /// The group belongs to earlier settings. It is removed once all its devices have been regrouped.
  bool retired = false;

  // Two queues, so that sampling never draws a pinned device.
  TtlQueue evictable;
  TtlQueue pinned;
  CandidatePool candidates;

  std::uint64_t bytes = 0;
  std::uint64_t pinned_bytes = 0;
  /// Devices by `PresenceRecord::counted`.
  std::array<std::uint32_t, 3> counts{};
  /// Missing devices count here too.
  std::uint32_t problems = 0;
};

/// The groups that have records. Each is created with its first record and removed with its last.
class GroupTable {
 public:
  GroupTable(BlockPool& pool, StoreSettings settings);

  const Rules& rules() const { return *rules_; }
  /// Retires every group.
  void set_rules(std::shared_ptr<const Rules> rules);
  bool has_retired() const { return retired_ > 0; }

  /// As `Rules::place`, but an id whose new group would pass `limits::groups` goes to "default".
  Placement place(std::string_view id) const;
  /// The current group of that name, or null.
  Group* find(std::string_view name) const;
  GroupId find_or_add(std::string_view name);
  void remove_if_empty(GroupId id);

  Group& operator[](GroupId id) const { return *slots_[id]; }
  /// Indexed by `GroupId`. The slot of a removed group is null.
  const std::vector<std::unique_ptr<Group>>& slots() const { return slots_; }

  /// What a group takes outside the pool.
  static std::size_t cost_of(std::string_view name);
  std::uint64_t cost() const { return cost_; }

 private:
  bool counts_toward_limit(std::string_view name) const;

  BlockPool& pool_;
  std::shared_ptr<const Rules> rules_;
  std::vector<std::unique_ptr<Group>> slots_;
  std::map<std::string_view, GroupId> current_;
  std::size_t unconfigured_ = 0;
  std::size_t retired_ = 0;
  std::uint64_t cost_ = 0;
};

}  // namespace edgestate::live
