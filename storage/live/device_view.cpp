#include "storage/live/device_view.hpp"

#include <algorithm>
#include <array>

#include "storage/live/engine/liveness.hpp"

namespace edgestate {
namespace {

template <typename Enum, typename... Names>
std::string_view name_at(Enum item, Names... names) {
  return std::array{names...}.at(static_cast<std::size_t>(item));
}

live::Liveness liveness_of(const live::State& state, live::Ref ref, BootTime now) {
  return {state, state.devices[ref].life, state.devices.policy_of(ref), now};
}

template <typename Visit>
void for_each_entry(const live::State& state, live::Ref ref, Visit visit) {
  std::string scratch;
  live::BodyReader reader(state.devices.body(ref, scratch));
  for (live::Entry entry; reader.read(entry);) {
    visit(entry);
  }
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
  return name_at(removal, "deleted", "expired", "evicted");
}

std::string_view describe(Outcome outcome) {
  return name_at(
      outcome, "applied", "the device's id must have 1 to 255 bytes",
      "a field's name is longer than 255 bytes", "a value is larger than 64 KiB",
      "the device would have more than 4,096 fields",
      "out of memory: the store is at max_memory and nothing may be evicted for this",
      "out of memory: the group is at its max_memory and nothing may be evicted for this");
}

std::string_view DeviceView::group() const {
  if (record_ == live::no_ref) {
    return state_->groups.rules().place(id_).group;
  }
  return state_->devices.group_of(record_).name;
}

Presence DeviceView::presence() const {
  return record_ == live::no_ref ? Presence{} : liveness_of(*state_, record_, now_).presence();
}

Status DeviceView::announced_status() const {
  return record_ == live::no_ref ? Status::missing : state_->devices[record_].life.announced;
}

Ttl DeviceView::ttl() const {
  if (record_ == live::no_ref) {
    const live::Rules& rules = state_->groups.rules();
    const live::Placement placement = rules.place(id_);
    return rules.policies_of(placement.group)[placement.source].ttl;
  }
  return state_->devices.policy_of(record_).ttl;
}

DeviceFacts DeviceView::facts() const {
  if (record_ == live::no_ref) {
    return {};
  }
  const live::Life& life = state_->devices[record_].life;
  DeviceFacts facts{.placeholder = life.placeholder, .held = life.held, .offline = life.offline};
  if (life.bridge != live::no_text) {
    facts.bridge = live::without_mark(state_->texts.name(life.bridge));
  }
  if (const std::optional<Moment> heard = life.heard()) {
    facts.last_heard = live::resolve(state_->conditions, *heard);
  }
  if (!life.vouched || life.offline != OfflineMark::none) {
    facts.idle_since = life.word_at.boot_time();
  }
  return facts;
}

void DeviceView::for_each_reading(const std::function<void(const Reading&)>& visit) const {
  if (record_ == live::no_ref) {
    return;
  }
  const live::State& state = *state_;
  const live::Policy& policy = state.devices.policy_of(record_);
  const live::Liveness liveness = liveness_of(state, record_, now_);
  std::string scratch;
  for_each_entry(state, record_, [&](const live::Entry& entry) {
    if (entry.value.is_note()) {
      return;
    }
    const std::string_view name = state.texts.name(entry.name);
    const Moment measured = live::resolve(state.conditions, entry.stamp.measured);
    Reading reading{.name = name,
                    .value = entry.value.unpack(state.texts, scratch),
                    .stamp = {measured, entry.stamp.origin},
                    .ttl = policy.ttl_of(name)};
    BootTime stale_at = live::long_ago;
    if (!reading.ttl.is_while_online()) {
      stale_at = lifetime_of(state.conditions, policy, measured, reading.ttl.length()).stale_at;
    } else if (liveness.presence().status == Status::online) {
      stale_at = liveness.silent_at();
    }
    reading.fresh = now_ < stale_at;
    if (reading.fresh && stale_at != live::never) {
      reading.fresh_until = stale_at;
    }
    visit(reading);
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
  std::optional<std::string> bytes;
  const live::TextId name = state_->texts.find_name(live::note_name(key));
  if (record_ == live::no_ref || name == live::no_text) {
    return bytes;
  }
  for_each_entry(*state_, record_, [&](const live::Entry& entry) {
    if (entry.name == name) {
      std::string scratch;
      bytes = entry.value.text(state_->texts, scratch);
    }
  });
  return bytes;
}

bool DeviceView::dirty() const {
  return record_ != live::no_ref && state_->devices[record_].life.dirty;
}

std::uint32_t DeviceView::saved_in() const {
  return record_ == live::no_ref ? 0 : state_->devices[record_].saved_in;
}

}  // namespace edgestate
