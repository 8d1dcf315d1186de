#include "gateway/alerts/census.hpp"

#include <algorithm>

namespace edgestate::alerts {
namespace {

constexpr std::size_t most_ids = 20;
constexpr std::uint64_t slice_devices = 1000;
constexpr Duration while_online_grace = std::chrono::minutes{5};

}  // namespace

Census::Census(const Store& store, BootTime started, BootTime connected)
    : store_(&store), started_(started), connected_(connected) {
  const std::vector<GroupStats> groups = store.groups();
  // While every device is online, the store's own counts are the whole answer.
  complete_ =
      std::ranges::all_of(groups, [](const auto& group) { return group.online == group.devices; });
  for (const GroupStats& group : groups) {
    tallies_[group.name] = complete_ ? Tally{group.devices, group.online} : Tally{};
  }
}

bool Census::advance(BootTime now) {
  if (!complete_) {
    const std::string after = cursor_;
    complete_ = store_->scan(after, now, Scope::listed, [this](const DeviceView& device) {
      count(device);
      if (++visited_ % slice_devices != 0) {
        return true;
      }
      cursor_ = device.id();
      return false;
    });
  }
  return complete_;
}

bool Census::outdated(BootTime now) const {
  const auto agree = [](const GroupStats& group, const auto& entry) {
    const auto& [name, tally] = entry;
    return group.name == name && group.devices == tally.devices && group.online == tally.online;
  };
  return (first_excuse_ends_ && now >= *first_excuse_ends_) ||
         !std::ranges::equal(store_->groups(), tallies_, agree);
}

void Census::count(const DeviceView& device) {
  auto found = tallies_.find(device.group());
  if (found == tallies_.end()) {
    found = tallies_.emplace(device.group(), Tally{}).first;
  }
  Tally& tally = found->second;
  ++tally.devices;
  if (device.presence().status == Status::online) {
    ++tally.online;
  } else if (!excused(device)) {
    ++tally.problems;
    if (tally.problem_ids.size() < most_ids) {
      tally.problem_ids.emplace_back(device.id());
    }
  }
}

// A device that has had no time to report since the start is not yet a problem.
bool Census::excused(const DeviceView& device) {
  const Presence presence = device.presence();
  if (presence.status != Status::missing && presence.reason != Reason::unheard) {
    return false;
  }
  const Ttl ttl = device.ttl();
  BootTime ends = started_ + (ttl.is_while_online() ? while_online_grace : ttl.length());
  // The shortest broker outage leaves all of these unheard, and they need time to reconnect too.
  if (ttl.is_while_online() && device.announced_status() == Status::online) {
    ends = connected_ + while_online_grace;
  }
  if (device.now() >= ends) {
    return false;
  }
  first_excuse_ends_ = std::min(first_excuse_ends_.value_or(ends), ends);
  return true;
}

}  // namespace edgestate::alerts
