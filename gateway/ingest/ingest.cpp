#include "gateway/ingest/ingest.hpp"

#include <utility>

#include "gateway/ingest/recent.hpp"

namespace edgestate {

class Ingest::Impl : private ChangeListener, private decode::Effects {
 public:
  Impl(Store& store, const SourcesConfig& sources, const ClockState& clock,
       std::function<void(Publication)> publish)
      : environment{.store = store, .clock = clock, .effects = *this},
        router(std::make_unique<decode::Router>(sources, environment)),
        store_(store),
        publish_(std::move(publish)) {
    store_.add_listener(*this);
  }

  ~Impl() override { store_.remove_listener(*this); }
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  decode::Environment environment;
  std::unique_ptr<decode::Router> router;
  std::function<void(const Observation&)> observer;
  std::function<void(std::string_view id)> command_observer;
  bool broker_connected = true;
  IngestStats counts;
  RecentMessages rejects;
  RecentMessages ignored;
  RecentMessages unclaimed;
  RejectLog reject_log;

 private:
  void on_add(const DeviceView& device) override { router->notice_device(device.id()); }

  void on_rename(std::string_view /*from*/, const DeviceView& device) override { on_add(device); }

  void on_broker(bool connected, BootTime /*now*/) override {
    environment.outages += connected ? 0 : 1;
    broker_connected = connected;
  }

  Receipt observe(const Observation& observation, BootTime at) override {
    if (observer) {
      observer(observation);
    }
    return store_.observe(observation, at);
  }

  Outcome rename(std::string_view from, std::string_view to, BootTime at) override {
    return store_.rename(from, to, at);
  }

  void publish(Publication publication) override { publish_(std::move(publication)); }

  void notice_retained_command(std::string_view id) override {
    if (command_observer) {
      command_observer(id);
    }
  }

  Store& store_;
  std::function<void(Publication)> publish_;
};

Ingest::Ingest(Store& store, const SourcesConfig& sources, const ClockState& clock,
               std::function<void(Publication)> publish)
    : impl_(std::make_unique<Impl>(store, sources, clock, std::move(publish))) {}

Ingest::~Ingest() = default;

decode::Routed Ingest::take(const Message& message) {
  const decode::Routed routed = impl_->router->take(message);
  IngestStats& counts = impl_->counts;
  counts.late_readings += routed.late_readings;
  counts.replayed += message.replayed ? 1 : 0;
  if (routed.verdict.applied()) {
    ++counts.applied;
    counts.distrusted_times += routed.distrusted_time ? 1 : 0;
  } else if (routed.verdict.rejected()) {
    ++counts.rejected;
    const bool is_new = impl_->rejects.add(message, routed.verdict.cause, routed.source);
    impl_->reject_log.add(message, routed.verdict.cause, is_new);
  } else {
    ++counts.ignored;
    const Message without_payload{.topic = message.topic, .arrived = message.arrived};
    if (routed.verdict.kind == Verdict::Kind::unclaimed) {
      impl_->unclaimed.add(without_payload, "", message.topic.substr(0, message.topic.find('/')));
    } else {
      impl_->ignored.add(without_payload, routed.verdict.cause, routed.source);
    }
  }
  return routed;
}

void Ingest::step(BootTime now) {
  if (impl_->broker_connected) {
    impl_->router->step(now);
  }
}

BootTime Ingest::next_due() const {
  return impl_->broker_connected && impl_->router->is_busy() ? BootTime::min() : BootTime::max();
}

std::optional<PatchFailure> Ingest::patch(std::string_view id, std::string_view body,
                                          BootTime now) {
  const Verdict verdict = impl_->router->patch(id, body, now);
  switch (verdict.kind) {
    case Verdict::Kind::applied:
      return std::nullopt;
    case Verdict::Kind::over_limit:
      return PatchFailure{PatchFailure::Kind::too_large, std::string(verdict.cause)};
    case Verdict::Kind::no_room:
      return PatchFailure{PatchFailure::Kind::full, std::string(verdict.cause)};
    default:
      return PatchFailure{PatchFailure::Kind::damaged, std::string(verdict.cause)};
  }
}

std::optional<CommandTopic> Ingest::command_topic(std::string_view id) const {
  return impl_->router->command_topic(id);
}

void Ingest::connect(Subscriber& subscriber, BootTime now) {
  impl_->router->connect(subscriber, now);
}

void Ingest::reconfigure(const SourcesConfig& sources) {
  impl_->router =
      std::make_unique<decode::Router>(sources, impl_->environment, impl_->router.get());
}

void Ingest::set_awaiting_clock(bool awaiting) {
  impl_->environment.awaiting_clock = awaiting;
}

void Ingest::observe(std::function<void(const Observation&)> observer) {
  impl_->observer = std::move(observer);
}

void Ingest::trace_entities(std::vector<EntityTrace>& traces) {
  impl_->router->trace_entities(traces);
}

void Ingest::observe_retained_commands(std::function<void(std::string_view id)> observer) {
  impl_->command_observer = std::move(observer);
}

IngestStats Ingest::stats() const {
  IngestStats stats = impl_->counts;
  stats.sources = impl_->router->stats();
  return stats;
}

std::vector<UnappliedMessage> Ingest::ignored() const {
  return impl_->ignored.list();
}

std::vector<UnappliedMessage> Ingest::rejects() const {
  return impl_->rejects.list();
}

std::vector<UnappliedMessage> Ingest::unclaimed() const {
  return impl_->unclaimed.list();
}

}  // namespace edgestate
