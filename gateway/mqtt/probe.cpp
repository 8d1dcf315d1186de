#include "gateway/mqtt/probe.hpp"

#include <algorithm>

#include "storage/clock/system_clock.hpp"

namespace edgestate {
namespace {

// A broker that has just woken up answers before it has read what its other clients sent meanwhile.
constexpr Duration pause_after_answer{250};

}  // namespace

void Probe::ask(mqtt::async_client& client) {
  messages_when_asked_ = receiver_.messages();
  std::unique_lock lock(mutex_);
  state_.last_asked = {.number = state_.last_asked.number + 1, .sent = boot_now()};
  Question* const question = &open_.emplace_back(state_.last_asked);
  lock.unlock();
  client.unsubscribe(unused_filter, question, *this);
}

void Probe::ask_if_due(mqtt::async_client& client) {
  // Mosquitto drops answers too when its queue is full, which it is only while messages flow.
  const bool may_be_lost = receiver_.messages() != messages_when_asked_;
  if (boot_now() >= next_due() && (!state().is_open() || may_be_lost)) {
    ask(client);
  }
}

BootTime Probe::next_due() const {
  const State current = state();
  return std::max(current.last_asked.sent + probe_period, current.answered_at + pause_after_answer);
}

void Probe::wait(Duration length) {
  std::unique_lock lock(mutex_);
  answered_.wait_for(lock, length, [this] { return !state_.is_open(); });
}

Probe::State Probe::state() const {
  const std::lock_guard lock(mutex_);
  return state_;
}

void Probe::on_success(const mqtt::token& token) {
  const std::lock_guard lock(mutex_);
  const auto answered = std::ranges::find_if(
      open_, [&](const Question& question) { return &question == token.get_user_context(); });
  if (answered != open_.end()) {
    state_.last_answered = *answered;
    state_.answered_at = boot_now();
    receiver_.set_caught_up(answered->sent);
    while (!open_.empty() && open_.front().number <= state_.last_answered.number) {
      open_.pop_front();
    }
    answered_.notify_all();
  }
}

}  // namespace edgestate
