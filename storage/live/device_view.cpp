#include "storage/live/device_view.hpp"

#include <algorithm>
#include <array>
#include <functional>

#include "storage/live/engine/state.hpp"
#include "storage/live/glob.hpp"

namespace edgestate {
namespace {

template <typename Enum, typename... Names>
std::string_view name_at(Enum item, Names... names) {
  return std::array{names...}.at(static_cast<std::size_t>(item));
}

/// Calls `ask` with the device's assessment. An id with no record counts as missing since startup.
template <typename Ask>
auto assess(const live::State& state, live::Ref ref, std::string_view id, BootTime now, Ask ask) {
  if (ref != live::no_ref) {
    return ask(live::Assessment(state.devices[ref].presence, state.circumstances_of(ref), now));
  }
  live::PresenceRecord record{.expected = true};
  record.set_contact(live::Contact::first_known, Moment::known(state.conditions.started));
  const live::Rules& rules = state.groups.rules();
  const live::Placement placement = rules.place(id);
  const live::Policy& policy = rules.policies_of(placement.group)[placement.source];
  return ask(live::Assessment(record, {state.conditions, policy, state.override_of(id)}, now));
}

Description described(const DeviceView& device, const DeviceOverride* user) {
  Description description;
  if (user != nullptr) {
    description.info.name = user->name;
    description.info.area = user->area;
  }
  for (const std::string_view key : {Description::own_note, Description::supplement_note}) {
    if (const std::optional<std::string> note = device.note(key)) {
      description.fill_from(Description::unpack(*note));
    }
  }
  return description;
}

template <typename Visit>
void for_each_entry(const live::State& state, live::Ref ref, Visit visit) {
  state.devices.scan_entries(ref, [&visit](const live::Entry& entry) {
    visit(entry);
    return true;
  });
}

}  // namespace

std::string_view name_of(Status status) {
  return name_at(status, "online", "silent", "offline", "missing");
}

std::string_view name_of(Reason reason) {
  return name_at(reason, "", "timeout", "broker", "unheard", "announced", "bridge");
}

std::string_view name_of(Origin origin) {
  return name_at(origin, "live", "retained", "restored");
}

std::string_view name_of(Removal removal) {
  return name_at(removal, "deleted", "expired", "evicted", "renamed", "retired", "retracted");
}

std::string_view describe(Outcome outcome) {
  return name_at(
      outcome, "applied", "the device's id must have 1 to 255 bytes",
      "a field's name is longer than 255 bytes", "a value is larger than 64 KiB",
      "the device would have more than 4,096 fields",
      "out of memory: the store is at max_memory and nothing may be evicted for this",
      "out of memory: the group is at its max_memory and nothing may be evicted for this",
      "the device's readings and notes would be larger than 1 MiB");
}

std::string_view DeviceView::group() const {
  if (record_ == live::no_ref) {
    return state_->groups.rules().place(id_).group;
  }
  return state_->devices.group_of(record_).name;
}

Presence DeviceView::presence() const {
  return assess(*state_, record_, id_, now_, std::mem_fn(&live::Assessment::presence));
}

Status DeviceView::announced_status() const {
  return record_ == live::no_ref ? Status::missing : state_->devices[record_].presence.announced;
}

bool DeviceView::problem() const {
  return assess(*state_, record_, id_, now_, std::mem_fn(&live::Assessment::problem));
}

Moment DeviceView::since() const {
  return assess(*state_, record_, id_, now_, std::mem_fn(&live::Assessment::since));
}

std::optional<BootTime> DeviceView::muted_until() const {
  return assess(*state_, record_, id_, now_, std::mem_fn(&live::Assessment::muted_until));
}

Ttl DeviceView::ttl() const {
  return assess(*state_, record_, id_, now_, std::mem_fn(&live::Assessment::timeout));
}

bool DeviceView::is_learning() const {
  return ttl().is_learned() &&
         (record_ == live::no_ref || !state_->devices[record_].presence.rhythm.timeout());
}

std::optional<Duration> DeviceView::interval() const {
  if (record_ == live::no_ref) {
    return std::nullopt;
  }
  return state_->devices[record_].presence.rhythm.usual_gap();
}

DeviceInfo DeviceView::info() const {
  return described(*this, state_->override_of(id_)).info;
}

Description DeviceView::description() const {
  Description description = described(*this, state_->override_of(id_));
  if (record_ == live::no_ref || state_->devices.policy_of(record_).units.empty()) {
    return description;
  }
  const std::vector<FieldUnit>& units = state_->devices.policy_of(record_).units;
  for_each_entry(*state_, record_, [&](const live::Entry& entry) {
    const std::string_view field = state_->texts.name(entry.name);
    const auto found = std::ranges::find_if(
        units, [field](const FieldUnit& unit) { return glob_matches(unit.pattern, field); });
    if (found != units.end() && !found->unit.empty() && !entry.value.is_note()) {
      description.units.emplace(field, found->unit);
    }
  });
  return description;
}

DeviceFacts DeviceView::facts() const {
  if (record_ == live::no_ref) {
    return {};
  }
  const live::PresenceRecord& record = state_->devices[record_].presence;
  const live::Conditions& conditions = state_->conditions;
  DeviceFacts facts{.placeholder = record.placeholder,
                    .held = record.held,
                    .offline = record.offline,
                    .presumed_online = record.contact == live::Contact::presumed,
                    .asleep = record.asleep,
                    .traits = record.traits(),
                    .status = record.since_status,
                    .since = conditions.resolve(record.since()),
                    .announced = record.announced,
                    .at_fault = record.at_fault,
                    .rhythm = record.rhythm.save()};
  if (record.bridge != live::no_text) {
    facts.bridge = live::without_mark(state_->texts.name(record.bridge));
  }
  if (record.contact == live::Contact::heard) {
    facts.last_heard = conditions.resolve(record.contact_at());
  } else {
    facts.first_known = conditions.resolve(record.contact_at());
  }
  if (record.since_status != Status::online) {
    facts.idle_since = conditions.start_of(record.since());
  }
  return facts;
}

void DeviceView::for_each_reading(const std::function<void(const Reading&)>& visit) const {
  scan_readings([&visit](const Reading& reading) {
    visit(reading);
    return true;
  });
}

void DeviceView::scan_readings(const std::function<bool(const Reading&)>& visit) const {
  if (record_ == live::no_ref) {
    return;
  }
  const live::State& state = *state_;
  const live::Assessment assessment(state.devices[record_].presence,
                                    state.circumstances_of(record_), now_);
  std::string scratch;
  state.devices.scan_entries(record_, [&](const live::Entry& entry) {
    if (entry.value.is_note()) {
      return true;
    }
    const std::string_view name = state.texts.name(entry.name);
    const Moment measured = state.conditions.resolve(entry.stamp.measured);
    Reading reading{.name = name,
                    .value = entry.value.unpack(state.texts, scratch),
                    .stamp = {measured, entry.stamp.origin},
                    .ttl = assessment.ttl_of(name, entry.state.default_ttl()),
                    .facts = {.last_replay = entry.last_replay,
                              .default_ttl = entry.state.default_ttl(),
                              .ended = entry.state.has(live::ReadingState::ended),
                              .unavailable = entry.state.has(live::ReadingState::unavailable)}};
    const BootTime stale_at = assessment.lifetime_of(measured, entry.state, reading.ttl).stale_at;
    reading.fresh = now_ < stale_at;
    if (reading.fresh && stale_at != live::never) {
      reading.fresh_until = stale_at;
    }
    return visit(reading);
  });
}

void DeviceView::for_each_note(const std::function<void(const Note&)>& visit) const {
  if (record_ == live::no_ref) {
    return;
  }
  std::string scratch;
  for_each_entry(*state_, record_, [&](const live::Entry& entry) {
    if (entry.value.is_note()) {
      visit({.key = live::without_mark(state_->texts.name(entry.name)),
             .bytes = entry.value.text(state_->texts, scratch),
             .durable = entry.value.text_kind() == live::TextKind::durable_note});
    }
  });
}

std::optional<std::string> DeviceView::note(std::string_view key) const {
  const live::TextId name = state_->texts.find_name(live::note_name(key));
  if (record_ == live::no_ref || name == live::no_text) {
    return std::nullopt;
  }
  std::string segment;
  const auto entry = state_->devices.find_entry(record_, name, segment);
  if (!entry) {
    return std::nullopt;
  }
  std::string scratch;
  return std::string(entry->value.text(state_->texts, scratch));
}

bool DeviceView::dirty() const {
  return record_ != live::no_ref && state_->devices[record_].presence.dirty;
}

std::uint32_t DeviceView::saved_in() const {
  return record_ == live::no_ref ? 0 : state_->devices[record_].saved_in;
}

}  // namespace edgestate
