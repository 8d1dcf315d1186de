#include "gateway/alerts/problem_count.hpp"

#include <algorithm>

namespace edgestate::alerts {
namespace {

constexpr std::size_t most_ids = 20;
constexpr std::uint64_t slice_devices = 1000;

}  // namespace

ProblemCount::ProblemCount(const Store& store) : store_(&store) {
  const std::vector<GroupStats> groups = store.groups();
  // With no problems there are no ids to list, so the store's counts do and no scan is needed.
  complete_ = std::ranges::all_of(groups, [](const auto& group) { return group.problems == 0; });
  for (const GroupStats& group : groups) {
    tallies_[group.name] = complete_ ? Tally{group.devices, group.online} : Tally{};
  }
}

bool ProblemCount::advance(BootTime now) {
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

bool ProblemCount::outdated() const {
  const auto agree = [](const GroupStats& group, const auto& entry) {
    const auto& [name, tally] = entry;
    return group.name == name && group.devices == tally.devices && group.online == tally.online &&
           group.problems == tally.problems;
  };
  return !std::ranges::equal(store_->groups(), tallies_, agree);
}

void ProblemCount::count(const DeviceView& device) {
  auto found = tallies_.find(device.group());
  if (found == tallies_.end()) {
    found = tallies_.emplace(device.group(), Tally{}).first;
  }
  Tally& tally = found->second;
  ++tally.devices;
  if (device.presence().status == Status::online) {
    ++tally.online;
  } else if (device.problem()) {
    ++tally.problems;
    if (tally.problem_ids.size() < most_ids) {
      tally.problem_ids.emplace_back(device.id());
    }
  }
}

}  // namespace edgestate::alerts
