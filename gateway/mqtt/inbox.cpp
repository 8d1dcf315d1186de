#include "gateway/mqtt/inbox.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include <spdlog/spdlog.h>

#include "storage/clock/system_clock.hpp"

namespace edgestate {
namespace {

constexpr Duration batch_period{20};
constexpr Duration trickle_period{50};
constexpr std::chrono::microseconds slice_length{400};
// Enough of an oversized payload to recognise it in the list of rejects.
constexpr std::size_t oversized_sample_bytes = 1024;
// A buffer that a burst has grown past this is given back when the burst is over.
constexpr std::size_t idle_buffer_bytes = std::size_t{64} << 10;

}  // namespace

Inbox::Inbox(Loop& loop, std::function<void(const Message&)> deliver, Limits limits)
    : loop_(loop), deliver_(std::move(deliver)), limits_(limits) {}

void Inbox::push(const Message& message) {
  const bool oversized = message.payload.size() > limits_.largest_payload;
  const bool large = !oversized && message.payload.size() > max_payload_bytes;
  std::string_view payload = large ? std::string_view{} : message.payload;
  if (oversized) {
    payload = payload.substr(0, oversized_sample_bytes);
  }
  std::unique_lock lock(mutex_);
  if (!wait_for_room(lock, sizeof(Header) + message.topic.size() + payload.size(), large)) {
    return;
  }
  if (large) {
    filling_large_ = message.payload;
  }
  append({.arrived = message.arrived,
          .waited = message.waited,
          .topic_bytes = static_cast<std::uint32_t>(message.topic.size()),
          .payload_bytes = static_cast<std::uint32_t>(payload.size()),
          .kind = large ? Kind::large_message : Kind::message,
          .replayed = message.replayed,
          .oversized = oversized},
         message.topic, payload);
}

void Inbox::push_task(Loop::Task task) {
  const std::lock_guard lock(mutex_);
  if (!closed_) {
    tasks_.push_back(std::move(task));
    append({.kind = Kind::task}, {}, {});
  }
}

void Inbox::refuse() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  room_.notify_all();
}

void Inbox::close() {
  refuse();
  while (delivered_ < batch_.size() || take_batch()) {
    deliver_next();
  }
}

Inbox::Pressure Inbox::pressure() const {
  const std::lock_guard lock(mutex_);
  return pressure_;
}

bool Inbox::wait_for_room(std::unique_lock<std::mutex>& lock, std::size_t bytes, bool large) {
  const auto fits = [&](std::size_t limit) {
    return large ? filling_large_.empty() : filling_.size() + bytes <= limit;
  };
  const auto settled = [&] {
    return closed_ || filling_.empty() || fits(limits_.bytes);
  };
  if (settled()) {
    return !closed_;
  }
  if (!dropping_) {
    // Catch up first, so that only work done during the wait counts as progress.
    notice_progress();
    const BootTime began = boot_now();
    const bool in_time =
        room_.wait_for(lock, large ? limits_.patience : longest_wait(bytes), settled);
    const Duration waited = boot_now() - began;
    pressure_.blocked += waited;
    stalled_ += waited;
    notice_progress();
    // A slow machine can need longer than `patience` for a batch, which must not cost messages.
    const bool only_slow = stalled_ < limits_.patience && fits(2 * limits_.bytes);
    if (in_time || only_slow) {
      return !closed_;
    }
    dropping_ = true;
    loop_.post([] {
      spdlog::warn(
          "dropped incoming messages while the store was held up; "
          "mqtt.dropped_incoming in /api/v1/stats counts them");
    });
  }
  ++pressure_.dropped;
  return false;
}

// Paho can send only between two incoming messages, and its sending thread often misses that
// moment. Letting messages trickle in past the limit gives it many chances, so that the broker goes
// on hearing from the gateway.
Duration Inbox::longest_wait(std::size_t bytes) const {
  const Duration patience_left = limits_.patience - stalled_;
  const bool may_trickle = filling_.size() + bytes <= limits_.bytes + limits_.bytes / 4;
  return may_trickle ? std::min(patience_left, trickle_period) : patience_left;
}

void Inbox::notice_progress() {
  const unsigned slices = slices_;
  if (std::exchange(slices_seen_, slices) != slices) {
    stalled_ = Duration::zero();
  }
}

void Inbox::append(const Header& header, std::string_view topic, std::string_view payload) {
  filling_.append(reinterpret_cast<const char*>(&header), sizeof header);
  filling_.append(topic);
  filling_.append(payload);
  if (!std::exchange(drain_scheduled_, true)) {
    loop_.post([this] { drain(); });
  }
}

void Inbox::drain() {
  if (delivered_ == batch_.size() && !take_batch()) {
    return;
  }
  ++slices_;
  // Finer than the boot clock's milliseconds.
  const auto deadline = std::chrono::steady_clock::now() + slice_length;
  while (delivered_ < batch_.size()) {
    deliver_next();
    if (delivered_ < batch_.size() && std::chrono::steady_clock::now() >= deadline) {
      loop_.post([this] { drain(); });
      return;
    }
  }
  // More is likely to follow. Looking again shortly spares each of those messages a wake-up.
  const bool behind = batch_.size() > limits_.bytes / 2;
  loop_.after(behind ? Duration::zero() : batch_period, [this] { drain(); });
}

bool Inbox::take_batch() {
  batch_.clear();
  delivered_ = 0;
  const std::lock_guard lock(mutex_);
  if (filling_.empty()) {
    drain_scheduled_ = false;
    for (std::string* buffer : {&batch_, &filling_}) {
      if (buffer->capacity() > idle_buffer_bytes) {
        buffer->shrink_to_fit();
      }
    }
    return false;
  }
  batch_.swap(filling_);
  batch_large_.swap(filling_large_);
  dropping_ = false;
  stalled_ = Duration::zero();
  room_.notify_all();
  return true;
}

void Inbox::deliver_next() {
  Header header;
  std::memcpy(&header, batch_.data() + delivered_, sizeof header);
  const char* const topic = batch_.data() + delivered_ + sizeof header;
  delivered_ += sizeof header + header.topic_bytes + header.payload_bytes;

  if (header.kind == Kind::task) {
    std::unique_lock lock(mutex_);
    const Loop::Task task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    return;
  }
  std::string_view payload(topic + header.topic_bytes, header.payload_bytes);
  std::string large;
  if (header.kind == Kind::large_message) {
    large.swap(batch_large_);
    payload = large;
  }
  deliver_({.topic = {topic, header.topic_bytes},
            .payload = payload,
            .oversized = header.oversized,
            .replayed = header.replayed,
            .arrived = header.arrived,
            .waited = header.waited});
}

}  // namespace edgestate
