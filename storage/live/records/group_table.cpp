#include "storage/live/records/group_table.hpp"

#include <algorithm>
#include <utility>

namespace edgestate::live {

Group::Group(BlockPool& pool, std::string_view group_name, std::shared_ptr<const Rules> its_rules)
    : name(group_name),
      rules(std::move(its_rules)),
      policies(rules->policies_of(name)),
      own_policy(rules->own_policy_of(name)),
      evictable(pool),
      pinned(pool) {}

GroupTable::GroupTable(BlockPool& pool, StoreSettings settings)
    : pool_(pool), rules_(std::make_shared<const Rules>(std::move(settings))) {}

void GroupTable::set_rules(std::shared_ptr<const Rules> rules) {
  for (const auto& [name, id] : current_) {
    slots_[id]->retired = true;
  }
  retired_ += current_.size();
  current_.clear();
  unconfigured_ = 0;
  rules_ = std::move(rules);
}

bool GroupTable::counts_toward_limit(std::string_view name) const {
  // A source's own group is exempt from the limit. Otherwise its devices could overflow into
  // "default" and escape their group's memory cap.
  return name != default_group && !rules_->is_configured(name) &&
         !rules_->settings().source_defaults.contains(name);
}

Placement GroupTable::place(std::string_view id) const {
  Placement placement = rules_->place(id);
  const std::size_t configured =
      rules_->settings().groups.size() - (rules_->is_configured(default_group) ? 1 : 0);
  if (configured + unconfigured_ >= limits::groups && counts_toward_limit(placement.group) &&
      !current_.contains(placement.group)) {
    placement.group = default_group;
  }
  return placement;
}

Group* GroupTable::find(std::string_view name) const {
  const auto found = current_.find(name);
  return found == current_.end() ? nullptr : slots_[found->second].get();
}

GroupId GroupTable::find_or_add(std::string_view name) {
  if (const auto found = current_.find(name); found != current_.end()) {
    return found->second;
  }
  const auto id =
      static_cast<GroupId>(std::find(slots_.begin(), slots_.end(), nullptr) - slots_.begin());
  if (id == slots_.size()) {
    slots_.emplace_back();
  }
  slots_[id] = std::make_unique<Group>(pool_, name, rules_);
  current_.emplace(slots_[id]->name, id);
  unconfigured_ += counts_toward_limit(name) ? 1 : 0;
  cost_ += cost_of(name);
  return id;
}

void GroupTable::remove_if_empty(GroupId id) {
  const Group& group = *slots_[id];
  if (group.evictable.size() + group.pinned.size() > 0) {
    return;
  }
  if (group.retired) {
    --retired_;
  } else {
    current_.erase(group.name);
    unconfigured_ -= counts_toward_limit(group.name) ? 1 : 0;
  }
  cost_ -= cost_of(group.name);
  slots_[id].reset();
}

std::size_t GroupTable::cost_of(std::string_view name) {
  constexpr std::size_t map_node_and_malloc_overhead = 112;
  return sizeof(Group) + name.size() + map_node_and_malloc_overhead;
}

}  // namespace edgestate::live
