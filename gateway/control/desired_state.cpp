#include "gateway/control/desired_state.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "gateway/control/records.hpp"
#include "gateway/control/reports.hpp"
#include "gateway/core/text.hpp"

namespace edgestate::control {
namespace {

constexpr std::size_t visits_in_slice = 32;
constexpr Duration longest_slice{1};
constexpr Duration full_queue_pause{100};
// Zigbee2MQTT says "online" before it listens, and loses a command that is sent at once.
constexpr std::array bridge_resend_delays{Duration{5000}, Duration{30'000}};
constexpr std::size_t most_bridge_resends = 4096;

Refusal no_way_to(std::string_view id) {
  return {Refusal::Kind::impossible,
          fmt::format("there is no way to send to {}: that takes the native or zigbee2mqtt preset, "
                      "or a source with a command_topic, and an id that fits its topic",
                      printable(id))};
}

/// The message expires with the first of its values, so that the broker drops it even if the
/// gateway has died.
Publication message_of(const CommandTopic& command, const DesiredValues& values,
                       const Environment& environment) {
  // A broker on a 32-bit system adds the lifetime to the date, which a longer one could overflow.
  constexpr Duration longest_lifetime = std::chrono::days{365};
  Duration left = forever;
  for (const DesiredValue& value : values) {
    left = std::min(left, value.deadline.latest(environment.clock) - environment.now());
  }
  Publication message{command.topic, payload_of(values), command.retained};
  if (left <= longest_lifetime) {
    message.lifetime = std::chrono::ceil<decltype(message.lifetime)>(std::max(left, Duration{1}));
  }
  return message;
}

}  // namespace

DesiredState::DesiredState(const Environment& environment, Disk& disk, Leases& leases)
    : environment_(environment),
      disk_(disk),
      leases_(leases),
      clock_synchronised_(environment.clock.synchronised) {
  environment_.store.scan("", environment_.now(), Scope::stored, [this](const DeviceView& device) {
    for (const DesiredValue& value : read_desired(device)) {
      Delivery& delivery = track(device.id()).second;
      delivery.sent_through = std::max(delivery.sent_through, value.write);
      last_write_ = std::max(last_write_, value.write);
    }
    return true;
  });
  for (auto& [id, delivery] : deliveries_) {
    // The broker may still hold these values, even if they have run out since.
    if (const auto command = environment_.host.command_topic(id); command && command->retained) {
      delivery.retained_topic = command->topic;
    }
  }
  last_saved_write_ = last_write_;
  round_after_.emplace();
  environment_.store.add_listener(*this);
}

DesiredState::~DesiredState() {
  environment_.store.remove_listener(*this);
}

void DesiredState::write(std::string_view id, DesiredPatch patch,
                         std::optional<std::string_view> lease_id, Done done) {
  check_device_id(id);
  const std::uint64_t fence = leases_.admit(id, lease_id);
  if (!environment_.host.command_topic(id)) {
    throw no_way_to(id);
  }
  disk_.check_room();
  const BootTime now = environment_.now();
  const std::optional<DeviceView> device = environment_.store.find(id, now);
  if (!device && patch.values.empty()) {
    throw Refusal(Refusal::Kind::not_found,
                  fmt::format("there is no device \"{}\"", printable(id)));
  }
  const Entry* known = find(id);
  if (known == nullptr && deliveries_.size() >= most_desired_devices) {
    throw Refusal(Refusal::Kind::full,
                  fmt::format("{} devices have desired values already", most_desired_devices));
  }

  DesiredValues values = stored_values(id);
  std::vector<std::string> unconfirmed;
  if (known != nullptr) {
    drop_finished(values, known->second, unconfirmed);
  }
  if (device) {
    drop_satisfied(patch.values, values, *device);
  }
  if (known == nullptr && patch.values.empty() && disk_.is_settled()) {
    // A controller that keeps asking for what the device has already must not wear out the disk.
    done(std::nullopt);
    return;
  }
  withdraw_values(values, patch.withdrawn);
  const std::uint64_t write = ++last_write_;
  for (DesiredValue& value : patch.values) {
    value.deadline = Deadline::after(patch.ttl, environment_.clock, now);
    value.write = write;
    value.fence = fence;
  }
  merge_values(values, patch.values);
  if (values.size() > most_desired_values) {
    throw Refusal(Refusal::Kind::too_large,
                  fmt::format("the device would have over {} desired values", most_desired_values));
  }
  report_unconfirmed(id, unconfirmed);
  write_desired(environment_, id, values);

  Entry& entry = track(id);
  entry.second.reported.clear();
  if (take_back(entry.second)) {
    book_now(entry);
  }
  if (known != nullptr && patch.values.empty()) {
    // Taking values back need not wait for the disk.
    entry.second.shrunk = true;
    book_now(entry);
  }
  disk_.save([this, id = std::string(id), write,
              done = std::move(done)](const std::optional<SnapshotFailure>& failure) {
    finish_write(id, write, !failure);
    done(failure ? std::optional(Refusal(*failure)) : std::nullopt);
  });
}

void DesiredState::finish_write(const std::string& id, std::uint64_t write, bool saved) {
  last_saved_write_ = write;
  Entry* entry = find(id);
  if (entry == nullptr) {
    return;
  }
  if (!saved) {
    DesiredValues values = stored_values(id);
    std::erase_if(values, [write](const DesiredValue& value) { return value.write == write; });
    write_desired(environment_, id, values);
    entry->second.shrunk = true;
  }
  book_now(*entry);
}

void DesiredState::notice_retained(std::string_view id) {
  const std::optional<CommandTopic> command = environment_.host.command_topic(id);
  const bool has_room = find(id) != nullptr || deliveries_.size() < most_desired_devices;
  if (command && command->retained && has_room) {
    Entry& entry = track(id);
    entry.second.retained_topic = command->topic;
    book_now(entry);
  }
}

void DesiredState::notice(const Observation& observation) {
  const bool says_online =
      observation.evidence == Evidence::online || observation.evidence == Evidence::relayed_online;
  if (!says_online || observation.replayed || !observation.fields.empty()) {
    return;
  }
  if (observation.is_bridge && bridge_resends_.size() < most_bridge_resends) {
    for (const Duration delay : bridge_resend_delays) {
      // In whole seconds, so that a burst of announcements is one.
      const BootTime due = std::chrono::ceil<std::chrono::seconds>(environment_.now() + delay);
      bridge_resends_.emplace(due, observation.device);
    }
  }
  if (Entry* entry = find(observation.device)) {
    entry->second.online = false;
    book_now(*entry);
  }
}

void DesiredState::notice_lease(std::span<const std::string> devices) {
  for (const std::string& id : devices) {
    if (Entry* entry = find(id)) {
      take_back(entry->second);
      book_now(*entry);
    }
  }
}

void DesiredState::resend_all() {
  ++epoch_;
  visit_all();
}

BootTime DesiredState::next_due() const {
  if (round_after_) {
    return BootTime::min();
  }
  const BootTime visit = visits_.empty() ? BootTime::max() : visits_.begin()->first;
  return bridge_resends_.empty() ? visit : std::min(visit, bridge_resends_.begin()->first);
}

bool DesiredState::step() {
  const bool was_synchronised = std::exchange(clock_synchronised_, environment_.clock.synchronised);
  if (clock_synchronised_ && !was_synchronised) {
    // Deadlines may be known now, and a step of the date may have ended a message on the broker.
    resend_all();
  }
  const BootTime began = environment_.now();
  while (!bridge_resends_.empty() && bridge_resends_.begin()->first <= began) {
    resending_behind_[bridge_resends_.extract(bridge_resends_.begin()).value().second] = began;
    visit_all();
  }
  for (std::size_t count = 0; count < visits_in_slice; ++count) {
    if (!visits_.empty() && visits_.begin()->first <= began) {
      visit(*find(visits_.begin()->second));
    } else if (const auto next =
                   round_after_ ? deliveries_.upper_bound(*round_after_) : deliveries_.end();
               next != deliveries_.end()) {
      round_after_ = next->first;
      visit(*next);
    } else {
      round_after_.reset();
      resending_behind_.clear();
      return false;
    }
    if (environment_.now() - began >= longest_slice) {
      break;
    }
  }
  return true;
}

void DesiredState::on_update(const DeviceView& device, std::span<const FieldChange> fields) {
  Entry* entry = find(device.id());
  if (entry == nullptr || fields.empty()) {
    return;
  }
  // A report from before a value was sent says nothing of a command that is still on its way.
  Delivery& delivery = entry->second;
  DesiredValues sent = read_desired(device);
  std::erase_if(sent,
                [&](const DesiredValue& value) { return value.write > delivery.sent_through; });
  delivery.reported.merge(names_reported(sent, device, fields));
  const bool is_back = !delivery.online && device.presence().status == Status::online;
  if (is_back || !delivery.reported.empty()) {
    book_now(*entry);
  }
}

void DesiredState::on_status(const DeviceView& device) {
  if (Entry* entry = find(device.id())) {
    entry->second.online = false;
    book_now(*entry);
  }
}

void DesiredState::on_remove(const DeviceView& device, Removal /*cause*/) {
  if (Entry* entry = find(device.id())) {
    take_back(entry->second);
    entry->second.shrunk = true;
    book_now(*entry);
    environment_.persistence.include_device(device.id());
    disk_.save_soon();
  }
}

void DesiredState::on_bridge(std::string_view /*bridge*/, bool /*online*/, BootTime /*now*/) {
  visit_all();
}

void DesiredState::on_broker(bool connected, BootTime /*now*/) {
  connected_ = connected;
  if (connected) {
    resend_all();
  }
}

DesiredState::Entry* DesiredState::find(std::string_view id) {
  const auto found = deliveries_.find(id);
  return found == deliveries_.end() ? nullptr : &*found;
}

DesiredState::Entry& DesiredState::track(std::string_view id) {
  const auto [entry, is_new] = deliveries_.try_emplace(std::string(id));
  if (is_new) {
    entry->second.epoch = epoch_;
  }
  return *entry;
}

void DesiredState::book(Entry& entry, BootTime at) {
  auto& [id, delivery] = entry;
  visits_.erase({delivery.visit_at, id});
  delivery.visit_at = at;
  if (at != BootTime::max()) {
    visits_.emplace(at, id);
  }
}

void DesiredState::book_now(Entry& entry) {
  book(entry, std::min(entry.second.visit_at, environment_.now()));
  environment_.host.wake();
}

void DesiredState::visit_all() {
  if (!deliveries_.empty()) {
    round_after_.emplace();
    environment_.host.wake();
  }
}

DesiredValues DesiredState::stored_values(std::string_view id) const {
  const std::optional<DeviceView> device = environment_.store.find(id, environment_.now());
  return device ? read_desired(*device) : DesiredValues{};
}

bool DesiredState::drop_finished(DesiredValues& values, const Delivery& delivery,
                                 std::vector<std::string>& unconfirmed) {
  const BootTime now = environment_.now();
  const auto is_finished = [&](const DesiredValue& value) {
    if (delivery.reported.contains(value.name())) {
      return true;
    }
    if (value.deadline.latest(environment_.clock) <= now) {
      unconfirmed.push_back(value.name());
      return true;
    }
    return value.fence != 0 && leases_.standing(value.fence) == Leases::Standing::ended;
  };
  return std::erase_if(values, is_finished) > 0;
}

void DesiredState::report_unconfirmed(std::string_view id, std::span<const std::string> fields) {
  if (fields.empty()) {
    return;
  }
  if (const std::optional<DeviceView> device = environment_.store.find(id, environment_.now())) {
    environment_.host.on_unconfirmed(*device, fields);
  }
}

bool DesiredState::take_back(Delivery& delivery) {
  const std::shared_ptr<Permit> permit = std::exchange(delivery.permit, nullptr);
  if (!permit || !permit->claim()) {
    return false;
  }
  delivery.sent_through = delivery.sent_before_permit;
  delivery.shrunk = true;
  return true;
}

void DesiredState::visit(Entry& entry) {
  auto& [id, delivery] = entry;
  const BootTime now = environment_.now();
  take_back(delivery);
  DesiredValues values = stored_values(id);
  std::vector<std::string> unconfirmed;
  if (drop_finished(values, delivery, unconfirmed)) {
    report_unconfirmed(id, unconfirmed);
    write_desired(environment_, id, values);
    delivery.shrunk = true;
    // A crash that brought the value back would send it again, perhaps against a person's wish.
    disk_.save_soon();
  }
  delivery.reported.clear();

  const std::optional<DeviceView> device = environment_.store.find(id, now);
  const bool online = device && device->presence().status == Status::online;
  const auto withheld = static_cast<std::size_t>(std::ranges::count_if(
      values, [this](const DesiredValue& value) { return is_in_doubt(value); }));
  delivery.resend = delivery.resend || (online && !delivery.online) || withheld < delivery.withheld;
  if (device && take_bridge_resend(*device, delivery)) {
    delivery.resend = true;
  }
  delivery.online = online;
  delivery.withheld = withheld;

  // Nothing is queued while there is no broker, as it might have run out by the time it left.
  const bool delivered = connected_ && deliver(entry, values);
  BootTime next = connected_ && !delivered ? now + full_queue_pause : BootTime::max();
  for (const DesiredValue& value : values) {
    next = std::min(next, value.deadline.latest(environment_.clock));
  }
  if (delivery.permit) {
    // If the message has not left by then and its lease has been renewed, it needs a new permit.
    next = std::min(next, delivery.permit->expires());
  }
  book(entry, next);
  if (values.empty() && (delivered || delivery.retained_topic.empty())) {
    book(entry, BootTime::max());
    deliveries_.erase(deliveries_.find(id));
  }
}

bool DesiredState::take_bridge_resend(const DeviceView& device, Delivery& delivery) const {
  const auto due = resending_behind_.find(device.facts().bridge);
  return due != resending_behind_.end() &&
         std::exchange(delivery.last_bridge_resend, due->second) != due->second;
}

bool DesiredState::is_in_doubt(const DesiredValue& value) {
  return !value.deadline.exact(environment_.clock) ||
         (value.fence != 0 && leases_.standing(value.fence) == Leases::Standing::in_doubt);
}

BootTime DesiredState::first_end_of(const DesiredValues& values) {
  BootTime end = BootTime::max();
  for (const DesiredValue& value : values) {
    end = std::min(end, value.deadline.latest(environment_.clock));
    if (value.fence != 0) {
      end = std::min(end, leases_.end_of(value.fence));
    }
  }
  return end;
}

bool DesiredState::deliver(Entry& entry, const DesiredValues& values) {
  auto& [id, delivery] = entry;
  const std::optional<CommandTopic> command = environment_.host.command_topic(id);
  const bool retained = command && command->retained;
  const bool starts_over = delivery.epoch != epoch_;

  DesiredValues sendable;
  DesiredValues unsent;
  for (const DesiredValue& value : values) {
    if (value.write <= last_saved_write_ && !is_in_doubt(value)) {
      sendable.push_back(value);
      if (value.write > delivery.sent_through || delivery.resend || starts_over) {
        unsent.push_back(value);
      }
    }
  }

  const bool keeps_topic = retained && command->topic == delivery.retained_topic;
  if (!delivery.retained_topic.empty() && (sendable.empty() || !keeps_topic)) {
    if (!environment_.host.publish({.topic = delivery.retained_topic, .retain = true})) {
      return false;
    }
    delivery.retained_topic.clear();
  }
  const bool has_news = !unsent.empty() || (retained && delivery.shrunk && !sendable.empty());
  if (command && has_news) {
    const DesiredValues& carried = retained ? sendable : unsent;
    Publication message = message_of(*command, carried, environment_);
    const auto permit = std::make_shared<Permit>(environment_.now(), first_end_of(carried));
    message.permit = permit;
    if (!environment_.host.publish(std::move(message))) {
      return false;
    }
    delivery.permit = permit;
    delivery.sent_before_permit = delivery.sent_through;
    for (const DesiredValue& value : unsent) {
      delivery.sent_before_permit = std::min(delivery.sent_before_permit, value.write - 1);
    }
    delivery.retained_topic = retained ? command->topic : "";
  }

  delivery.sent_through = last_saved_write_;
  delivery.epoch = epoch_;
  delivery.resend = false;
  delivery.shrunk = false;
  // If it was the broker that went away, the device may be slower to come back than the gateway.
  delivery.online = delivery.online && !starts_over;
  return true;
}

DesiredValues desired_of(const DeviceView& device, const ClockState& clock) {
  DesiredValues values = read_desired(device);
  std::erase_if(values, [&](const DesiredValue& value) {
    return value.deadline.latest(clock) <= device.now();
  });
  return values;
}

}  // namespace edgestate::control
