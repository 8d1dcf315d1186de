#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <mutex>

#include <mqtt/async_client.h>

#include "gateway/mqtt/receiver.hpp"

namespace edgestate {

/// A filter that no source has, so that unsubscribing from it changes nothing.
inline constexpr const char* unused_filter = "edgestate-keep-alive";

/// Measures how far the gateway has caught up. A question is an UNSUBSCRIBE from `unused_filter`,
/// and its answer comes behind every message that the broker had by then. The answer is noted on
/// Paho's thread, so that it keeps its place among the messages.
class Probe : private mqtt::iaction_listener {
 public:
  /// Questions are numbered from 1.
  struct Question {
    std::uint64_t number = 0;
    BootTime sent;
  };

  struct State {
    Question last_asked;
    Question last_answered;
    BootTime answered_at;

    bool is_open() const { return last_asked.number != last_answered.number; }
  };

  explicit Probe(Receiver& receiver) : receiver_(receiver) {}

  void ask(mqtt::async_client& client);
  void ask_if_due(mqtt::async_client& client);
  /// In the past while an answer is overdue.
  BootTime next_due() const;
  /// Returns early once no question is open.
  void wait(Duration length);
  State state() const;

 private:
  void on_success(const mqtt::token& token) override;
  void on_failure(const mqtt::token& /*token*/) override {}

  Receiver& receiver_;
  mutable std::mutex mutex_;
  std::condition_variable answered_;
  State state_;
  std::deque<Question> open_;
  std::uint64_t messages_when_asked_ = 0;
};

}  // namespace edgestate
