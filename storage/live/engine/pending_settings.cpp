#include "storage/live/engine/pending_settings.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "storage/live/engine/budget.hpp"
#include "storage/live/engine/edit.hpp"
#include "storage/live/engine/expected.hpp"

namespace edgestate::live {
namespace {

std::string in_kib(std::uint64_t bytes) {
  return std::to_string((bytes + 1023) / 1024) + " KiB";
}

bool is_in_range(Duration duration) {
  return duration >= Duration::zero() && duration <= forever;
}

bool is_in_range(Ttl ttl) {
  return ttl.is_while_online() || is_in_range(ttl.length());
}

bool has_durations_in_range(const GroupOptions& options) {
  return (!options.ttl || is_in_range(*options.ttl)) &&
         (!options.keep_stale || is_in_range(*options.keep_stale)) &&
         std::ranges::all_of(options.field_ttl,
                             [](const FieldTtl& item) { return is_in_range(item.ttl); });
}

std::optional<std::string> check_groups(const std::vector<GroupRule>& groups) {
  std::set<std::string_view> names;
  for (const GroupRule& rule : groups) {
    if (rule.name.empty() || rule.name.size() > limits::name_bytes) {
      return "a group's name must have 1 to 255 bytes";
    }
    if (!names.insert(rule.name).second) {
      return "two groups are named \"" + rule.name + '"';
    }
    if (!has_durations_in_range(rule.options)) {
      return "group \"" + rule.name + "\" has a duration that is negative or over 1,000 years";
    }
    for (const std::string& id : rule.expect) {
      if (id.empty() || id.size() > limits::name_bytes) {
        return "an id that group \"" + rule.name + "\" expects must have 1 to 255 bytes";
      }
    }
  }
  if (names.size() - names.count(default_group) > limits::groups) {
    return "there are more than 1,024 groups";
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> check_settings(const StoreSettings& settings) {
  if (settings.max_memory < limits::least_memory || settings.max_memory > limits::most_memory) {
    return "max_memory must be from " + in_kib(limits::least_memory) + " to " +
           std::to_string(limits::most_memory >> 30) + " GiB";
  }
  if (settings.samples < 1 || settings.samples > 64) {
    return "samples must be from 1 to 64";
  }
  if (settings.source_defaults.size() > 255) {
    return "there are more than 255 sources with a preset";
  }
  for (const auto& [name, options] : settings.source_defaults) {
    if (!has_durations_in_range(options)) {
      return "source \"" + name + "\" has a duration that is negative or over 1,000 years";
    }
  }
  return check_groups(settings.groups);
}

PendingSettings::PendingSettings(StoreSettings settings, Decided decided)
    : rules_(std::make_shared<const Rules>(std::move(settings))), decided_(std::move(decided)) {}

bool PendingSettings::count_slice(const State& state) {
  constexpr std::uint64_t slice = 1024;
  const DeviceTable& devices = state.devices;
  const bool evicts = rules_->settings().eviction != EvictionPolicy::none;
  names_seen_.resize(std::max<std::size_t>(names_seen_.size(), state.texts.id_bound(0)));

  OrderIndex::Position position = devices.order().first_after(after_);
  for (std::uint64_t done = 0; done < slice;) {
    const Ref ref = devices.order().next(position);
    if (ref == no_ref) {
      return true;
    }
    after_ = devices[ref].id();
    const std::uint64_t cost = devices.cost_of(ref);
    done += slice_weight(cost);
    Placement placement = rules_->place(after_);
    const DeviceOverride* user = state.override_of(after_);
    placement.expected = placement.expected || (user != nullptr && user->watched);
    if (evicts && !is_pinned(*rules_, placement, devices[ref].presence)) {
      continue;
    }
    // After a mass eviction the indexes are sparser than a device's cost allows for.
    constexpr std::uint64_t sparse_index_bytes = 5;
    total_bytes_ += cost + sparse_index_bytes;
    if (groups_.size() <= limits::groups || groups_.contains(placement.group)) {
      Tally& tally = groups_[std::string(placement.group)];
      ++tally.devices;
      tally.bytes += cost;
    }
    if (devices[ref].presence.bridge != no_text) {
      count_name(state, devices[ref].presence.bridge);
    }
    devices.scan_entries(ref, [&](const Entry& entry) {
      count_name(state, entry.name);
      return true;
    });
  }
  return false;
}

void PendingSettings::count_name(const State& state, TextId name) {
  if (!names_seen_[name]) {
    names_seen_[name] = true;
    total_bytes_ += state.texts.cost_of(state.texts.name(name).size());
  }
}

std::optional<std::string> PendingSettings::refusal(const State& state) const {
  const std::uint64_t max_memory = rules_->settings().max_memory;
  std::uint64_t total = total_bytes_;
  std::uint64_t new_groups = 0;
  for (const auto& [name, tally] : groups_) {
    const std::optional<std::uint64_t> cap = rules_->own_policy_of(name).max_bytes;
    if (cap && tally.bytes > *cap) {
      return "group \"" + name + "\" has " + in_kib(tally.bytes) +
             " of devices that cannot be evicted, more than its max_memory of " + in_kib(*cap);
    }
    // Allow a whole block for the group's queue, whose last block may be nearly empty.
    const std::uint64_t overhead =
        GroupTable::cost_of(name) + (TtlQueue::blocks_for(tally.devices) > 0 ? block_cost : 0);
    total += overhead;
    new_groups += state.groups.find(name) == nullptr ? overhead : 0;
  }
  // The sum is an estimate, which must not refuse a cap that the store is within already.
  const std::uint64_t limit = commit_limit(max_memory);
  const bool is_within = max_memory < state.settings().max_memory
                             ? committed_bytes(state) + new_groups <= limit
                             : used_bytes(state) + new_groups <= max_memory;
  if (total > limit && !is_within) {
    return "devices that cannot be evicted need " + in_kib(total + max_memory - limit) +
           ", more than a max_memory of " + in_kib(max_memory);
  }
  return std::nullopt;
}

void PendingSettings::conclude(State& state) {
  const std::optional<std::string> cause = refusal(state);
  if (!cause) {
    const bool was_lfu = state.settings().eviction == EvictionPolicy::lfu;
    const bool is_lfu = rules_->settings().eviction == EvictionPolicy::lfu;
    state.sweep.resets_use_stamps = was_lfu != is_lfu;
    state.sweep.wanted = true;
    state.sweep.ends_reassessment = true;
    state.groups.set_rules(rules_);
    collect_expected(state);
  }
  decided_(cause);
}

}  // namespace edgestate::live
