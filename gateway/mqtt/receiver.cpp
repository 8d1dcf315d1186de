#include "gateway/mqtt/receiver.hpp"

#include <charconv>
#include <functional>
#include <utility>

#include <spdlog/spdlog.h>

namespace edgestate {
namespace {

// While probes are answered within this time, messages are taken to be new.
constexpr Duration usual_lag = probe_period + Duration{500};
// Longer than a full inbox can hold up the message between two copies.
constexpr Duration copy_window{2000};

}  // namespace

void Receiver::announce(BootTime now) {
  std::call_once(announcement_, [&] {
    parts_.inbox.push_task(
        [&listener = parts_.listener, now] { listener.on_connection(true, now); });
    announced_ = true;
  });
}

void Receiver::take(std::string_view topic, std::string_view payload, bool replayed, BootTime now) {
  announce(now);
  ++messages_;
  if (take_own(topic, payload, replayed, now) || (!replayed && is_copy(topic, payload, now))) {
    return;
  }
  if (replayed) {
    ++replayed_;
  }
  const Duration lag = now - caught_up();
  parts_.inbox.push({.topic = topic,
                     .payload = payload,
                     .replayed = replayed,
                     .arrived = now,
                     .waited = lag > usual_lag && !replayed ? lag : Duration::zero()});
}

void Receiver::set_caught_up(BootTime at) {
  if (!time_held_) {
    caught_up_ = at;
  }
}

bool Receiver::was_held_up() {
  const Duration blocked = parts_.inbox.pressure().blocked;
  return std::exchange(blocked_, blocked) != blocked;
}

bool Receiver::take_own(std::string_view topic, std::string_view payload, bool replayed,
                        BootTime now) {
  if (topic == parts_.topics.status) {
    if (!replayed && payload != "online") {
      status_overwritten_ = true;
    }
    return true;
  }
  if (topic == parts_.topics.heartbeat) {
    if (parts_.heartbeat.hear(payload, replayed, now)) {
      parts_.inbox.push_task([&listener = parts_.listener, now] {
        spdlog::warn(
            "the broker has gone back to an older save, so its retained messages replace no "
            "reading; a shorter autosave_interval in Mosquitto makes it lose less");
        listener.on_older_save(now);
      });
    }
    return true;
  }
  if (topic == parts_.topics.dropped) {
    std::uint64_t count = 0;
    std::from_chars(payload.data(), payload.data() + payload.size(), count);
    const std::uint64_t before = std::exchange(dropped_count_, count).value_or(count);
    newly_dropped_ += count > before ? count - before : 0;
    return parts_.subscriptions.matches(topic) == 0;
  }
  return false;
}

// A broker may send one copy for each subscription that matches, and sends them in a row.
bool Receiver::is_copy(std::string_view topic, std::string_view payload, BootTime now) {
  if (!parts_.subscriptions.may_overlap()) {
    latest_.reset();
    return false;
  }
  const std::hash<std::string_view> hash_of;
  const std::size_t hash = hash_of(topic) * 31 + hash_of(payload);
  if (latest_ && latest_->hash == hash && now - latest_->at < copy_window) {
    if (!latest_->copies_left) {
      latest_->copies_left = std::max<std::size_t>(parts_.subscriptions.matches(topic), 1) - 1;
    }
    if (*latest_->copies_left > 0) {
      --*latest_->copies_left;
      return true;
    }
  }
  latest_ = {.hash = hash, .at = now};
  return false;
}

}  // namespace edgestate
