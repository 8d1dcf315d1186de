#include "gateway/mqtt/session.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <deque>
#include <utility>

#include <fmt/format.h>
#include <mqtt/async_client.h>
#include <spdlog/spdlog.h>

#include "gateway/core/text.hpp"
#include "gateway/mqtt/paho_options.hpp"
#include "gateway/mqtt/probe.hpp"
#include "storage/clock/system_clock.hpp"

namespace edgestate {
namespace {

constexpr std::chrono::seconds sign_of_life_period{1};
// An answer can be queued behind a long replay of retained messages.
constexpr std::chrono::seconds answer_timeout{120};
constexpr Duration cancel_check_period{50};
// An answer counts as dropped once a probe that was sent this much later has been answered.
constexpr Duration overtaking_margin{2000};
// A command is sent only within this time of a probe's answer, while the broker is known to be
// awake.
constexpr Duration answer_lifetime{100};
constexpr std::size_t most_unpublished_topics = 16;
constexpr int first_refusal_code = 0x80;
constexpr const char* link_lost = "the connection was closed, or the broker stopped answering";

// A call can fail on a lost connection before Paho reports the loss itself.
void throw_if_lost(const mqtt::exception& error) {
  const int code = error.get_return_code();
  if (code == MQTTASYNC_DISCONNECTED || code == MQTTASYNC_OPERATION_INCOMPLETE) {
    throw SessionError(link_lost);
  }
}

// Paho's own `is_complete` takes no lock.
bool is_complete(mqtt::token& token) {
  try {
    return token.try_wait();
  } catch (const mqtt::exception&) {
    return true;
  }
}

template <typename Number>
Number granted_or(const mqtt::properties& granted, mqtt::property::code code, Number otherwise) {
  return granted.contains(code) ? mqtt::get<Number>(granted, code) : otherwise;
}

}  // namespace

std::size_t Terms::largest_payload(std::string_view topic) const {
  // The fixed header, the topic's length, the packet's id, and the properties with an expiry.
  constexpr std::size_t overhead = 5 + 2 + 2 + 6;
  return largest_packet - std::min(largest_packet, overhead + topic.size());
}

class Session::Impl {
 public:
  Impl(LinkOptions options, const Terms& asked, Receiver& receiver, SessionOwner& owner)
      : terms(asked),
        options_(std::move(options)),
        receiver_(receiver),
        owner_(owner),
        probe_(receiver),
        client_(options_.url, options_.client_id, client_options(terms), nullptr) {
    // At any other level, higher ones too, Paho formats trace lines for every message.
    MQTTAsync_setTraceLevel(MQTTASYNC_TRACE_ERROR);
    client_.set_message_callback(
        [this](const mqtt::const_message_ptr& message) { receive(*message); });
    client_.set_connection_lost_handler([this](const std::string& /*cause*/) { lose(); });
    client_.set_disconnected_handler(
        [this](const mqtt::properties& /*properties*/, mqtt::ReasonCode /*reason*/) { lose(); });
  }

  int connect() {
    mqtt::connect_options connect;
    fill_connect_options(connect, options_, terms);
    try {
      const mqtt::token_ptr token = client_.connect(connect);
      while (!token->wait_for(cancel_check_period)) {
        check_time(BootTime::max());
      }
      accept(token->get_connect_response());
      return 0;
    } catch (const mqtt::exception& error) {
      return error.get_return_code() > 0 ? error.get_return_code() : no_answer;
    }
  }

  // One filter to a packet: Paho C++ 1.2 crashes on options for several.
  Filters subscribe(const Filters& filters, Echo echo) {
    // Without "retain as published", the retain flag marks a replay and nothing else.
    const mqtt::subscribe_options how(/*noLocal=*/echo == Echo::none, /*retainAsPublished=*/false);
    std::vector<mqtt::token_ptr> tokens;
    for (const std::string& filter : filters) {
      tokens.push_back(client_.subscribe(filter, terms.qos, how));
    }
    const BootTime sent = boot_now();
    Filters refused;
    for (std::size_t i = 0; i < filters.size(); ++i) {
      unanswered_filter = filters[i];
      if (await(*tokens[i], sent).value_or(0) != 0) {
        refused.push_back(filters[i]);
      }
    }
    unanswered_filter.clear();
    return refused;
  }

  void unsubscribe(const Filters& filters) {
    std::vector<mqtt::token_ptr> tokens;
    for (const std::string& filter : filters) {
      tokens.push_back(client_.unsubscribe(filter));
    }
    const BootTime sent = boot_now();
    for (const mqtt::token_ptr& token : tokens) {
      await(*token, sent);
    }
  }

  void publish(const Publication& publication) {
    if (publication.payload.size() > terms.largest_payload(publication.topic)) {
      note_unpublished(publication.topic,
                       fmt::format("it is over the broker's limit of {} bytes: raise the broker's "
                                   "max_packet_size",
                                   terms.largest_packet));
      return;
    }
    settle_down_to(window_ - 1);
    auto lifetime = publication.lifetime;
    if (publication.permit) {
      if (!claim(*publication.permit)) {
        return;
      }
      lifetime -= std::chrono::floor<decltype(lifetime)>(boot_now() - publication.permit->issued());
    }
    last_message = mqtt::make_message(publication.topic, publication.payload.data(),
                                      publication.payload.size(), terms.qos,
                                      publication.retain && terms.retain);
    if (terms.version_5 && publication.lifetime.count() > 0) {
      last_message->set_properties(
          {{mqtt::property::MESSAGE_EXPIRY_INTERVAL, std::max(lifetime.count(), 1)}});
    }
    try {
      unsettled_.push_back({client_.publish(last_message), boot_now()});
    } catch (const mqtt::exception& error) {
      throw_if_lost(error);
      note_unpublished(publication.topic, error.what());
    }
  }

  void round_trip(Duration patience) {
    const BootTime began = boot_now();
    const std::uint64_t number = probe_.state().last_asked.number + 1;
    while (boot_now() - began < patience) {
      const Probe::State state = probe_.state();
      if (state.last_answered.number >= number) {
        return;
      }
      check_time(began + answer_timeout);
      if (state.is_open()) {
        probe_.ask_if_due(client_);
      } else {
        probe_.ask(client_);
      }
      probe_.wait(cancel_check_period);
    }
  }

  void keep_up() {
    check();
    probe_.ask_if_due(client_);
    while (!unsettled_.empty() &&
           (is_complete(*unsettled_.front().token) || is_overtaken(unsettled_.front().sent))) {
      settle_down_to(unsettled_.size() - 1);
    }
  }

  BootTime next_due() const {
    return unsettled_.empty() ? probe_.next_due() : unsettled_.front().sent;
  }

  void disconnect() {
    settle_down_to(0);
    const mqtt::token_ptr token = client_.disconnect();
    while (!token->wait_for(cancel_check_period)) {
      check_time(BootTime::max());
    }
  }

  Terms terms;
  bool resumed = false;
  std::string unanswered_filter;
  std::map<std::string, std::string> unpublished;
  mqtt::message_ptr last_message;

 private:
  struct Unsettled {
    mqtt::delivery_token_ptr token;
    BootTime sent;
  };

  void accept(const mqtt::connect_response& response) {
    using mqtt::property;
    resumed = response.is_session_present();
    const mqtt::properties& granted = response.get_properties();
    terms.qos =
        std::min<int>(terms.qos, granted_or<std::uint8_t>(granted, property::MAXIMUM_QOS, 2));
    terms.retain &= granted_or<std::uint8_t>(granted, property::RETAIN_AVAILABLE, 1) != 0;
    terms.largest_packet = granted_or(granted, property::MAXIMUM_PACKET_SIZE,
                                      static_cast<std::uint32_t>(terms.largest_packet));
    // Paho holds back what exceeds the broker's Receive Maximum, and then looks at it only once a
    // second: with Mosquitto, that would be 20 messages a second. One place is left for a probe.
    const int most = granted_or<std::uint16_t>(granted, property::RECEIVE_MAXIMUM, receive_maximum);
    window_ = terms.qos > 0 ? std::clamp(most - 1, 1, widest_window) : widest_window;
  }

  // An exception that left a callback would end the process.
  void receive(const mqtt::message& message) noexcept {
    try {
      const BootTime now = boot_now();
      receiver_.take(message.get_topic(), message.get_payload(), message.is_retained(), now);
      if (now >= next_sign_of_life_) {
        next_sign_of_life_ = now + sign_of_life_period;
        show_life_if_behind();
      }
    } catch (const std::exception& error) {
      spdlog::error("could not take a message: {}", error.what());
    }
  }

  // Paho sends no further ping until the last is answered, and that answer waits behind the
  // backlog. QoS 0 has no acknowledgements, so the broker would hear nothing and hang up.
  void show_life_if_behind() {
    if (receiver_.was_held_up()) {
      client_.unsubscribe(unused_filter);
    }
  }

  void lose() noexcept {
    lost_ = true;
    owner_.on_lost();
  }

  void check() const {
    if (lost_) {
      throw SessionError(link_lost);
    }
  }

  void check_time(BootTime deadline) const {
    check();
    if (owner_.is_out_of_time() || boot_now() > deadline) {
      throw SessionError("the broker did not answer");
    }
  }

  bool is_overtaken(BootTime sent) const {
    return probe_.state().last_answered.sent > sent + overtaking_margin;
  }

  /// Returns 0, the code with which the broker refused, or none if the broker dropped its answer.
  std::optional<int> await(mqtt::token& token, BootTime sent) {
    const BootTime deadline = boot_now() + answer_timeout;
    try {
      while (!token.wait_for(is_overtaken(sent) ? Duration::zero() : cancel_check_period)) {
        if (is_overtaken(sent)) {
          return std::nullopt;
        }
        check_time(deadline);
        probe_.ask_if_due(client_);
      }
      return 0;
    } catch (const mqtt::exception& error) {
      throw_if_lost(error);
      const int code = terms.version_5 ? error.get_reason_code() : error.get_return_code();
      if (code < first_refusal_code && error.get_return_code() != MQTTASYNC_SUCCESS) {
        throw;
      }
      // Paho also throws for codes that only inform, such as "no matching subscribers".
      return code < first_refusal_code ? 0 : code;
    }
  }

  // Claims the permit only just after the broker has answered. A hung broker would keep the command
  // and deliver it late, as it counts a message's lifetime from when it wakes.
  bool claim(Permit& permit) {
    while (permit.is_open(boot_now())) {
      const Probe::State state = probe_.state();
      if (state.last_answered.sent >= permit.issued() &&
          boot_now() - state.answered_at <= answer_lifetime) {
        return permit.claim();
      }
      round_trip(forever);
    }
    return false;
  }

  void settle_down_to(std::size_t most) {
    while (unsettled_.size() > most) {
      const auto& [token, sent] = unsettled_.front();
      const std::optional<int> code = await(*token, sent);
      const std::string& topic = token->get_message()->get_topic();
      if (!code) {
        // The broker dropped its answer, so Paho counts the message against the window for good.
        window_ = std::max<std::size_t>(window_ - 1, 1);
      } else if (*code == 0) {
        unpublished.erase(topic);
      } else {
        note_unpublished(topic,
                         fmt::format("the broker refused it with code {:#04x}: let this user "
                                     "write there in the broker's access rules",
                                     *code));
      }
      unsettled_.pop_front();
    }
  }

  void note_unpublished(const std::string& topic, std::string cause) {
    if (unpublished.size() < most_unpublished_topics) {
      unpublished[topic] = std::move(cause);
    }
  }

  const LinkOptions options_;
  Receiver& receiver_;
  SessionOwner& owner_;
  std::atomic<bool> lost_ = false;
  std::size_t window_ = widest_window;
  Probe probe_;

  // Used only on Paho's receiving thread.
  BootTime next_sign_of_life_;

  std::deque<Unsettled> unsettled_;
  // Last, so that its callbacks have ended before anything that they use goes.
  mqtt::async_client client_;
};

Session::Session(LinkOptions options, const Terms& terms, Receiver& receiver, SessionOwner& owner)
    : impl_(std::make_unique<Impl>(std::move(options), terms, receiver, owner)) {}

Session::~Session() = default;

int Session::connect() {
  return impl_->connect();
}

const Terms& Session::terms() const {
  return impl_->terms;
}

bool Session::is_resumed() const {
  return impl_->resumed;
}

Session::Filters Session::subscribe(const Filters& filters, Echo echo) {
  return impl_->subscribe(filters, echo);
}

void Session::unsubscribe(const Filters& filters) {
  impl_->unsubscribe(filters);
}

const std::string& Session::unanswered_filter() const {
  return impl_->unanswered_filter;
}

void Session::publish(const Publication& publication) {
  impl_->publish(publication);
}

const std::map<std::string, std::string>& Session::unpublished() const {
  return impl_->unpublished;
}

std::string Session::last_publication() const {
  const mqtt::message_ptr& message = impl_->last_message;
  return message ? fmt::format("{} bytes to {}", message->get_payload().size(),
                               printable(message->get_topic()))
                 : "";
}

void Session::round_trip(Duration patience) {
  impl_->round_trip(patience);
}

void Session::keep_up() {
  impl_->keep_up();
}

BootTime Session::next_due() const {
  return impl_->next_due();
}

void Session::disconnect() {
  impl_->disconnect();
}

}  // namespace edgestate
