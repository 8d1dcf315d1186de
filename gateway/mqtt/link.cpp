#include "gateway/mqtt/link.hpp"

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <iterator>
#include <thread>
#include <utility>

#include "gateway/mqtt/handshake.hpp"
#include "gateway/mqtt/link_report.hpp"
#include "gateway/mqtt/losses.hpp"
#include "gateway/mqtt/outbox.hpp"
#include "gateway/mqtt/warnings.hpp"
#include "storage/clock/system_clock.hpp"

namespace edgestate {
namespace {

constexpr std::size_t outbox_bytes = std::size_t{2} << 20;
constexpr Duration first_retry{250};
constexpr Duration slowest_retry{4000};
constexpr Duration goodbye_timeout{2000};
constexpr Duration review_period{250};
// The retained messages of one batch must fit in Mosquitto's queue of 1,000.
constexpr std::size_t topics_in_batch = 256;
// Ends `catch_up` where messages never pause, or they would all go on being dated as old.
constexpr Duration longest_catch_up{5000};
constexpr Duration longest_replay_wait{10'000};
// Mosquitto drops nothing of a shorter replay, and updates its count of drops every 10 s.
constexpr std::uint64_t least_lossy_replay = 1000;
constexpr Duration replay_aftermath{60'000};
// With every filter refused, there is nothing to lose by asking again.
constexpr Duration deaf_retry{60'000};
// When this many heartbeats in a row have not come back, the link reconnects.
constexpr unsigned heartbeats_of_a_stall = 4;
// How long the first heartbeat may take to come back before the link warns.
constexpr Duration echo_allowance{3000};

LinkMemory with_gateway_id(LinkMemory memory) {
  if (memory.gateway_id.empty()) {
    memory.gateway_id = make_up_client_id();
  }
  return memory;
}

// Uses the gateway's saved id only if a kept session needs it, because two gateways whose SD card
// was cloned would share that id.
LinkOptions with_client_id(LinkOptions options, const LinkMemory& memory) {
  if (options.client_id.empty()) {
    options.client_id = options.keeps_session() ? memory.gateway_id : make_up_client_id();
  }
  return options;
}

OwnTopics own_topics_of(const LinkOptions& options) {
  const std::string& status = options.status_topic;
  return {.status = status,
          .heartbeat = status.empty() ? "" : status.substr(0, status.rfind('/')) + "/heartbeat"};
}

// Paho 1.3.12 sends even plain MQTT to localhost through a web proxy named in the environment.
void forget_web_proxies() {
  unsetenv("http_proxy");
  unsetenv("https_proxy");
}

}  // namespace

class Link::Impl : private SessionOwner {
 public:
  Impl(Loop& loop, const LinkOptions& options, Start start, LinkListener* listener)
      : subscriptions(start.filters, start.memory.filters),
        memory_(with_gateway_id(std::move(start.memory))),
        options_(with_client_id(options, memory_)),
        topics_(own_topics_of(options_)),
        listener_(listener != nullptr ? *listener : nobody_),
        inbox_(loop, std::bind_front(&LinkListener::on_message, &listener_),
               {.largest_payload = std::max(options_.max_packet_size, max_payload_bytes)}),
        heartbeat_(memory_.gateway_id, memory_.heartbeat),
        heard_until_(start.heard_until.value_or(boot_now() - options_.session_expiry)),
        losses_(options_.url,
                !options.client_id.empty() || options_.client_id == memory_.gateway_id),
        report_(inbox_, options_.url, std::move(start.filters)) {
    forget_web_proxies();
    thread_ = std::thread([this] { run(); });
  }

  ~Impl() override {
    inbox_.refuse();
    outbox.stop();
    thread_.join();
  }

  void stop() {
    inbox_.close();
    outbox.stop();
  }

  LinkStatus status() const {
    LinkStatus status = report_.received();
    const Inbox::Pressure pressure = inbox_.pressure();
    status.blocked = pressure.blocked;
    status.dropped_incoming = pressure.dropped;
    status.dropped_outgoing = outbox.dropped();
    return status;
  }

  Outbox outbox{outbox_bytes};
  Subscriptions subscriptions;
  /// What the broker allows. Used only on the loop's thread.
  Terms terms;

 private:
  using Filters = Session::Filters;

  void on_lost() override { outbox.interrupt(); }

  bool is_out_of_time() const override {
    const std::optional<BootTime> stopped = outbox.stopped();
    return stopped && (!report_.status().connected || boot_now() - *stopped > goodbye_timeout);
  }

  // Paho can reconnect by itself, but then does not say why an attempt failed.
  void run() {
    Duration pause = first_retry;
    while (!outbox.stopped()) {
      const BootTime began = boot_now();
      attempt();
      if (boot_now() - began > steady_after) {
        pause = first_retry;
      }
      outbox.sleep(pause);
      pause = std::min(pause * 2, slowest_retry);
    }
  }

  void attempt() {
    Receiver receiver({inbox_, subscriptions, heartbeat_, topics_, listener_},
                      options_.keeps_session() ? heard_until_ : boot_now());
    heartbeat_.begin_connection();
    std::unique_ptr<Session> session;
    std::string problem;
    try {
      session = open_session(options_, receiver, *this);
      begin(*session, receiver);
      work_until_stopped(*session, receiver);
      publish_status(*session, "offline");
      session->disconnect();
      return;
    } catch (const std::exception& error) {
      problem = session ? losses_.note(*session, error.what(), boot_now() - began_) : error.what();
    }
    const BootTime lost = boot_now();
    session.reset();
    if (!outbox.stopped()) {
      report_.set_disconnected(problem);
    }
    if (receiver.has_announced()) {
      heard_until_ = receiver.caught_up();
      report_.send([this, lost] { listener_.on_connection(false, lost); });
    } else {
      report_.send();
    }
  }

  void begin(Session& session, Receiver& receiver) {
    began_ = boot_now();
    inbox_.push_task([this, agreed = session.terms()] { terms = agreed; });
    receiver.announce(began_);
    subscriptions.begin_connection(session.is_resumed());
    if (session.is_resumed()) {
      catch_up(session, receiver);
    }
    session.round_trip();
    if (!topics_.status.empty()) {
      subscribe(session, {topics_.dropped, topics_.status, topics_.heartbeat},
                Session::Echo::own_messages);
      // The retained heartbeat shows whether the broker went back to an older save, so it must
      // arrive before the other retained messages.
      session.round_trip();
    }
    update_filters(session, receiver);
    publish_status(session, "online");

    report_.set_connected(session.terms());
    review(session, receiver);
    report_.send();
  }

  // Waits for the messages that a kept session has queued. The broker sends them a window at a
  // time, and its answers to probes overtake them. So the queue has ended only when a round trip
  // brings no message.
  void catch_up(Session& session, Receiver& receiver) const {
    receiver.hold_time(true);
    std::uint64_t before = 0;
    do {
      before = receiver.messages();
      session.round_trip();
    } while (receiver.messages() != before && boot_now() - began_ < longest_catch_up);
    receiver.hold_time(false);
  }

  void work_until_stopped(Session& session, Receiver& receiver) {
    while (true) {
      session.keep_up();
      const bool stopping = outbox.stopped().has_value();
      const bool subscribed = !stopping && update_subscriptions(session, receiver);
      if (!stopping && boot_now() >= next_review_) {
        review(session, receiver);
      }
      if (const std::optional<Publication> publication = outbox.take()) {
        session.publish(*publication);
      } else if (stopping) {
        return;
      } else if (!subscribed) {
        const Duration until_due = session.next_due() - boot_now();
        outbox.wait(until_due <= Duration::zero() ? review_period : until_due);
      }
    }
  }

  /// Applies any change of filters and one batch of extra topics. Returns whether there was a
  /// batch.
  bool update_subscriptions(Session& session, Receiver& receiver) {
    if (update_filters(session, receiver)) {
      review(session, receiver);
      report_.send();
    }
    const std::optional<Subscriptions::Batch> batch = subscriptions.take_batch(topics_in_batch);
    if (batch) {
      for (const std::string& topic : subscribe(session, batch->subscribe)) {
        subscriptions.note_refused(topic);
      }
      session.unsubscribe(batch->unsubscribe);
      subscriptions.note_unsubscribed(batch->unsubscribe);
    }
    return batch.has_value();
  }

  bool update_filters(Session& session, const Receiver& receiver) {
    const std::optional<Subscriptions::FilterChange> change = subscriptions.take_filter_change();
    if (!change) {
      return false;
    }
    session.unsubscribe(change->unsubscribe);
    report_.set_filters(change->subscribe);
    replay_ = {.began = boot_now(), .replayed_before = receiver.replayed()};
    Filters granted;
    for (const std::string& filter : change->subscribe) {
      if (subscribe(session, {filter}).empty()) {
        granted.push_back(filter);
      } else {
        report_.note_refused(filter);
      }
      // Wait for this filter's replay: while it fills the broker's queue, all behind it is dropped.
      session.round_trip(longest_replay_wait);
    }
    subscriptions.set_granted(std::move(granted));
    return true;
  }

  /// Returns the filters that the broker refuses, with a code or by hanging up.
  Filters subscribe(Session& session, const Filters& filters,
                    Session::Echo echo = Session::Echo::none) {
    Filters asked;
    Filters refused;
    for (const std::string& filter : filters) {
      (losses_.causes_hang_ups(filter) ? refused : asked).push_back(filter);
    }
    std::ranges::move(session.subscribe(asked, echo), std::back_inserter(refused));
    for (const std::string& filter : asked) {
      losses_.forget_hang_ups(filter);
    }
    return refused;
  }

  void publish_status(Session& session, const char* word) const {
    if (!topics_.status.empty()) {
      session.publish({topics_.status, word, /*retain=*/true});
    }
  }

  /// Looks after the link's own topics, and tells the loop of what has changed.
  void review(Session& session, Receiver& receiver) {
    const BootTime now = boot_now();
    next_review_ = now + review_period / 2;
    if (receiver.take_status_overwritten()) {
      publish_status(session, "online");
    }
    if (const auto payload = topics_.heartbeat.empty() ? std::nullopt : heartbeat_.take_due(now)) {
      session.publish({topics_.heartbeat, *payload, /*retain=*/true});
    }
    const Heartbeat::State heartbeat = heartbeat_.state(now);
    // Mosquitto 2.0 stops delivering on a connection once it has withheld a window's worth of
    // oversized messages. Only reconnecting helps.
    if (heartbeat.heard_on_connection && heartbeat.unheard >= heartbeats_of_a_stall) {
      throw SessionError("it has stopped delivering messages");
    }
    remember(heartbeat.heard);
    if (report_.status().hears_nothing() && now - replay_.began > deaf_retry) {
      losses_.forget_all_hang_ups();
      subscriptions.begin_connection(/*resumed=*/true);
    }

    const std::uint64_t dropped = receiver.take_dropped();
    report_.count_dropped_by_broker(dropped);
    if (now - replay_.began < replay_aftermath &&
        receiver.replayed() - replay_.replayed_before >= least_lossy_replay) {
      replay_.dropped += dropped;
    }
    if (report_.set_warnings(warnings_of(faults_of(session, receiver, heartbeat))) || dropped > 0) {
      report_.send();
    }
  }

  LinkFaults faults_of(const Session& session, const Receiver& receiver,
                       const Heartbeat::State& heartbeat) const {
    const bool learns_of_refusals = session.terms().version_5 && session.terms().qos > 0;
    const bool unheard =
        !heartbeat.heard_on_connection && heartbeat.unheard > 0 &&
        (heartbeat.unheard > 1 || receiver.caught_up() - heartbeat.last_sent > echo_allowance);
    return {.refused_filters = report_.status().refused_filters,
            .refused_topics = subscriptions.refused_topics(),
            .unpublished = session.unpublished(),
            .unheard_topic = unheard && !learns_of_refusals ? topics_.heartbeat : "",
            .second_gateway = heartbeat.second_gateway,
            .dropped_in_replay = replay_.dropped,
            .repeated_loss = losses_.repeated_advice(boot_now() - began_)};
  }

  void remember(std::uint64_t heartbeat) {
    const LinkMemory memory{
        .gateway_id = memory_.gateway_id,
        .heartbeat = heartbeat,
        .filters = options_.keeps_session() ? report_.status().filters : Filters{}};
    if (std::exchange(memory_, memory) != memory || !std::exchange(has_told_memory_, true)) {
      inbox_.push_task([this, memory] { listener_.on_memory(memory); });
    }
  }

  /// The retained messages that the last change of filters brought.
  struct Replay {
    BootTime began;
    std::uint64_t replayed_before = 0;
    std::uint64_t dropped = 0;
  };

  LinkMemory memory_;
  const LinkOptions options_;
  const OwnTopics topics_;
  LinkListener nobody_;
  LinkListener& listener_;
  Inbox inbox_;
  Heartbeat heartbeat_;

  // Used only on the link's thread.
  BootTime heard_until_;
  Losses losses_;
  BootTime began_;
  BootTime next_review_;
  Replay replay_;
  bool has_told_memory_ = false;

  LinkReport report_;
  std::thread thread_;
};

Link::Link(Loop& loop, const LinkOptions& options, Start start, LinkListener* listener)
    : impl_(std::make_unique<Impl>(loop, options, std::move(start), listener)) {}

Link::~Link() = default;

bool Link::publish(Publication publication) {
  return impl_->outbox.push(std::move(publication));
}

std::size_t Link::largest_payload(std::string_view topic) const {
  return impl_->terms.largest_payload(topic);
}

void Link::subscribe(std::vector<std::string> filters) {
  impl_->subscriptions.set_filters(std::move(filters));
  impl_->outbox.interrupt();
}

bool Link::add_topic(std::string_view topic) {
  const bool added = impl_->subscriptions.add_topic(topic);
  impl_->outbox.interrupt();
  return added;
}

void Link::drop_topic(std::string_view topic) {
  impl_->subscriptions.drop_topic(topic);
  impl_->outbox.interrupt();
}

void Link::stop() {
  impl_->stop();
}

LinkStatus Link::status() const {
  return impl_->status();
}

}  // namespace edgestate
