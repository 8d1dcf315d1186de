#include "gateway/registry/registry.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "gateway/control/refusal.hpp"
#include "gateway/control/requests.hpp"
#include "gateway/core/text.hpp"

namespace edgestate {
namespace {

constexpr std::size_t entries_in_slice = 128;
constexpr Duration least_sweep_interval = std::chrono::minutes{1};

registry::Entry read_entry(std::string_view id, std::string_view json, const ClockState& clock,
                           BootTime now) {
  try {
    return registry::decode(json, clock, now);
  } catch (const std::exception& error) {
    spdlog::warn("cannot read the registry entry of {}: {}", printable(id), error.what());
    return {};
  }
}

}  // namespace

Registry::Registry(Store& store, Persistence& persistence, const ClockState& clock, BootTime now)
    : store_(store),
      persistence_(persistence),
      clock_(clock),
      records_(persistence.records("registry")),
      disk_(records_),
      now_(now),
      sweep_after_(""),
      next_sweep_(now),
      clock_synchronised_(clock.synchronised) {
  records_.for_each([&](std::string_view id, std::string_view json) {
    store_.set_override(id, read_entry(id, json, clock_, now).wanted, now);
  });
  store_.add_listener(*this);
}

Registry::~Registry() {
  store_.remove_listener(*this);
}

registry::Entry Registry::find(std::string_view id, BootTime now) const {
  const std::optional<std::string_view> json = records_.find(id);
  return json ? read_entry(id, *json, clock_, now) : registry::Entry{};
}

std::optional<std::string> Registry::scan(std::string_view after, BootTime now,
                                          const Visit& visit) const {
  std::optional<std::string> last;
  records_.scan(after, entries_in_slice, [&](std::string_view id, std::string_view json) {
    last = id;
    if (const registry::Entry entry = read_entry(id, json, clock_, now); !entry.empty()) {
      visit(id, entry);
    }
  });
  return last;
}

void Registry::set(std::string_view id, const registry::Entry& entry, BootTime now,
                   Snapshotter::Done done) {
  control::check_device_id(id);
  disk_.check_room();
  if (!entry.empty() && !records_.find(id) && records_.size() >= most_entries) {
    throw control::Refusal(control::Refusal::Kind::full,
                           fmt::format("the registry has {} entries already", most_entries));
  }
  if (entry.wanted.retired) {
    persistence_.include_device(id);
  }
  apply(id, entry, now);
  disk_.save(std::move(done));
}

void Registry::record(std::string_view id, const registry::Entry& entry) {
  if (entry.empty()) {
    records_.erase(id);
  } else {
    records_.put(id, registry::encode(entry));
  }
  first_mute_end_ = std::min(first_mute_end_, entry.wanted.muted_until.value_or(muted_forever));
}

void Registry::apply(std::string_view id, const registry::Entry& entry, BootTime now) {
  record(id, entry);
  const DeviceOverride* in_force = store_.override_of(id);
  if (entry.wanted != (in_force != nullptr ? *in_force : DeviceOverride{})) {
    store_.set_override(id, entry.wanted, now);
  }
}

void Registry::on_override(std::string_view id) {
  const DeviceOverride* in_force = store_.override_of(id);
  registry::Entry entry = find(id, now_);
  const std::optional<BootTime> muted_until = entry.wanted.muted_until;
  entry.wanted = in_force != nullptr ? *in_force : DeviceOverride{};
  if (entry.wanted.muted_until != muted_until) {
    entry.mute(std::min(entry.wanted.muted_until.value_or(now_), now_ + forever) - now_, clock_,
               now_);
  }
  record(id, entry);
  // So that a crash cannot leave the entry under one id and its device under another.
  persistence_.include_device(id);
  disk_.save_soon();
}

bool Registry::step(BootTime now) {
  now_ = now;
  const bool was_synchronised = std::exchange(clock_synchronised_, clock_.synchronised);
  const bool has_ended_mutes = !sweep_after_ && now >= std::max(first_mute_end_, next_sweep_);
  if (has_ended_mutes || (clock_synchronised_ && !was_synchronised)) {
    sweep_after_ = "";
    first_mute_end_ = BootTime::max();
    next_sweep_ = now + least_sweep_interval;
  }
  if (!sweep_after_) {
    return false;
  }
  std::vector<std::string> ids;
  records_.scan(*sweep_after_, entries_in_slice,
                [&](std::string_view id, std::string_view /*json*/) { ids.emplace_back(id); });
  for (const std::string& id : ids) {
    apply(id, find(id, now), now);
  }
  sweep_after_ = ids.empty() ? std::nullopt : std::optional(ids.back());
  return sweep_after_.has_value();
}

}  // namespace edgestate
