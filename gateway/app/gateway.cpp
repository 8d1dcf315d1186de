#include "gateway/app/gateway.hpp"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <random>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "gateway/app/restart_keys.hpp"
#include "gateway/core/text.hpp"
#include "gateway/decode/sources.hpp"
#include "gateway/units/units.hpp"

namespace edgestate {
namespace {

constexpr Duration tick_period{100};
/// Even an idle gateway must tick, to poll whether the clock has become synchronised. Work that may
/// be this late needs no place in `next_due`.
constexpr Duration idle_tick_period{1000};
/// For this long after a start, not having reached the broker yet raises no alert.
constexpr Duration first_connection_allowance = std::chrono::seconds{5};

std::uint64_t random_seed() {
  std::random_device random;
  return std::uniform_int_distribution<std::uint64_t>()(random);
}

std::string page_address(const HttpOptions& http) {
  const bool ipv6 = http.address.find(':') != std::string::npos;
  return fmt::format("http://{}:{}/", ipv6 ? "[" + http.address + "]" : http.address, http.port);
}

void log_not_reloaded(std::string_view cause) {
  spdlog::error("not reloaded, and nothing has changed: {}", cause);
}

}  // namespace

Gateway::Gateway(Config config, std::function<Config()> read_config)
    : config_(std::move(config)),
      read_config_(std::move(read_config)),
      clock_(config_.clock_trusted),
      started_(boot_now()),
      store_(config_.store, started_, random_seed()),
      snapshots_(store_, config_.snapshot, [this] { loop_.post([this] { work(); }); }),
      ingest_(store_, config_.sources, clock_.state(), publisher()) {
  handle_signals();
  // Set before there are listeners, so that starting without a broker is not taken for an outage.
  store_.set_broker_connected(false, started_);
  const RestoreReport restored = restore();
  registry_.emplace(store_, snapshots_.persistence(), clock_.state(), boot_now());
  link_records_.emplace(snapshots_.persistence());
  retained_.emplace(snapshots_.persistence());

  const std::string& prefix = config_.sources.publish_prefix;
  events_.emplace(store_, clock_.state(), prefix, publisher());
  summaries_.emplace(store_, GroupSummaries::Options{prefix, config_.home_assistant_discovery},
                     static_cast<Publisher&>(*this));
  start_control(restored.salvaged);
  alerts_.emplace(store_, clock_.state(), snapshots_.persistence(), config_.alerts, prefix,
                  publisher(), started_);
  alerts_->await_broker();
  notifier_.emplace(*alerts_, snapshots_.persistence(), clock_.state(), config_.notify, started_);
  history_.emplace(store_, clock_.state(), snapshots_.persistence(), config_.history,
                   restored.last_run, boot_now(), random_seed());
  http_.emplace(config_.http, Services{.loop = loop_,
                                       .store = store_,
                                       .ingest = ingest_,
                                       .snapshots = snapshots_,
                                       .control = *control_,
                                       .alerts = *alerts_,
                                       .notifier = *notifier_,
                                       .history = *history_,
                                       .registry = *registry_,
                                       .clock = clock_.state(),
                                       .link_status = [this] { return link_->status(); },
                                       .mirror = mirror_,
                                       .started = started_});
  spdlog::info("edgestate {} is at {} with a cap of {}", version(), page_address(config_.http),
               format_size(config_.store.max_memory));
  if (config_.mirror) {
    mirror_.emplace(loop_, store_, clock_.state(), *config_.mirror, prefix, random_seed());
  }
  // Last, so that a start that fails never touches the status topic of a gateway that is running.
  connect(restored.last_run);
}

int Gateway::run() {
  service_manager_.ready();
  tick();
  loop_.run();
  return shut_down();
}

Publish Gateway::publisher() {
  return [this](Publication publication) {
    return publish(std::move(publication));
  };
}

void Gateway::handle_signals() {
  loop_.on_signal(SIGTERM, [this] { loop_.stop(); });
  loop_.on_signal(SIGINT, [this] { loop_.stop(); });
  loop_.on_signal(SIGHUP, [this] { reload(); });
}

RestoreReport Gateway::restore() {
  RestoreReport report = snapshots_.restore(clock_.state(), boot_now());
  for (const std::string& warning : report.warnings) {
    spdlog::warn("{}", warning);
  }
  if (report.devices > 0) {
    spdlog::info("restored {} devices from {}", report.devices, config_.snapshot.path.string());
  }
  return report;
}

void Gateway::start_control(bool salvaged) {
  control_.emplace(control::Environment{.store = store_,
                                        .clock = clock_.state(),
                                        .persistence = snapshots_.persistence(),
                                        .host = *this,
                                        .salvaged = salvaged});
  ingest_.observe(
      [this](const Observation& observation) { control_->desired().notice(observation); });
  ingest_.observe_retained_commands([this](std::string_view id) {
    if (const auto command = command_topic(id); command && retained_->contains(command->topic)) {
      control_->desired().notice_retained(id);
    }
  });
}

void Gateway::connect(const std::optional<LastRun>& last_run) {
  Link::Start start = link_records_->start(last_run, clock_.state());
  start.filters = subscription_filters(config_.sources);
  LinkListener* const listener = this;
  link_.emplace(loop_, config_.mqtt, std::move(start), listener);
  ingest_.connect(*this, boot_now());
}

BootTime Gateway::now() const {
  return boot_now();
}

std::optional<CommandTopic> Gateway::command_topic(std::string_view id) const {
  return ingest_.command_topic(id);
}

bool Gateway::publish(Publication publication) {
  retained_->note(publication);
  return link_->publish(std::move(publication));
}

std::size_t Gateway::largest_payload(std::string_view topic) const {
  return link_->largest_payload(topic);
}

void Gateway::wake() {
  work_soon();
}

void Gateway::on_unconfirmed(const DeviceView& device, std::span<const std::string> fields) {
  events_->on_unconfirmed(device, fields);
  http_->on_unconfirmed(device, fields);
}

void Gateway::on_message(const Message& message) {
  // The wall clock may have been set while the loop rested, so read it before dating this message.
  if (message.arrived > clock_refreshed_ + tick_period) {
    refresh_clock(boot_now());
  }
  if (message.replayed && retained_->contains(message.topic)) {
    summaries_->notice_retained(message.topic);
  }
  if (ingest_.take(message).verdict.applied()) {
    link_records_->note_stored_message();
  }
}

void Gateway::on_connection(bool connected, BootTime at) {
  store_.set_broker_connected(connected, at);
  retained_->on_connection(connected, at);
}

void Gateway::on_older_save(BootTime at) {
  store_.distrust_replays(at);
  retained_->on_older_save();
}

void Gateway::on_memory(const LinkMemory& memory) {
  link_records_->keep(memory);
}

void Gateway::tick() {
  const BootTime began = boot_now();
  refresh_clock(began);
  work();
  const SnapshotStatus snapshot = snapshots_.status();
  ingest_.set_awaiting_clock(snapshot.awaiting_clock);
  retained_->step(boot_now());
  ingest_.step(boot_now());
  snapshot_log_.report(snapshot);
  report_health(snapshot);
  service_manager_.keep_alive(boot_now());
  heap_trimmer_.step(began);

  const BootTime soonest = began + tick_period;
  const BootTime latest = std::clamp(next_due(), soonest, began + idle_tick_period);
  const BootTime now = boot_now();
  loop_.after_rest(soonest - now, latest - now, [this] { tick(); });
}

BootTime Gateway::next_due() const {
  return std::min({store_.next_due(), alerts_->next_due(), notifier_->next_due(),
                   history_->next_due(), snapshots_.next_due(), control_->next_due(),
                   ingest_.next_due(), service_manager_.next_due()});
}

void Gateway::refresh_clock(BootTime now) {
  clock_.refresh();
  clock_refreshed_ = now;
}

void Gateway::report_health(const SnapshotStatus& snapshot) {
  using enum alerts::Finding;
  const BootTime now = boot_now();
  const LinkStatus link = link_->status();
  broker_reached_ |= link.connected;
  if (broker_reached_ || now >= started_ + first_connection_allowance) {
    alerts_->report("broker", link.connected ? good : bad, link.problem, now);
  }
  if (snapshot.failure) {
    alerts_->report("disk", bad, snapshot.failure->cause, now);
  } else if (snapshot.last) {
    alerts_->report("disk", good, "", now);
  }
  if (!mirror_) {
    alerts_->report("mirror", unwatched, "", now);
  } else if (const MirrorStatus mirror = mirror_->status(); !mirror.error.empty()) {
    alerts_->report("mirror", bad, mirror.error, now);
  } else if (mirror.connected) {
    alerts_->report("mirror", good, "", now);
  }
  notifier_->heartbeat().step(link.connected && !snapshot.failure, now);
}

void Gateway::work() {
  bool more = store_.maintain(boot_now());
  more |= alerts_->step(boot_now());
  notifier_->step(boot_now());
  more |= history_->step(boot_now());
  more |= snapshots_.step(clock_.state(), boot_now());
  more |= control_->step();
  more |= registry_->step(boot_now());
  more |= summaries_->step(boot_now());
  if (more) {
    work_soon();
  }
}

void Gateway::work_soon() {
  if (!std::exchange(work_posted_, true)) {
    loop_.post([this] {
      work_posted_ = false;
      work();
    });
  }
}

void Gateway::reload() {
  if (std::exchange(reloading_, true)) {
    reload_again_ = true;
    return;
  }
  service_manager_.reloading();
  try {
    const Config wanted = read_config_();
    store_.reconfigure(wanted.store, boot_now(),
                       [this, wanted](std::optional<std::string> refusal) {
                         // Posted, because the store may be in the middle of its own work.
                         loop_.post([this, wanted, refusal = std::move(refusal)] {
                           if (refusal) {
                             log_not_reloaded(*refusal);
                           } else {
                             apply_reloaded(wanted);
                           }
                           end_reload();
                         });
                       });
    work_soon();
  } catch (const std::exception& error) {
    log_not_reloaded(error.what());
    end_reload();
  }
}

void Gateway::apply_reloaded(const Config& wanted) {
  config_.store = wanted.store;
  config_.alerts = wanted.alerts;
  config_.notify = wanted.notify;
  alerts_->reconfigure(config_.alerts, boot_now());
  notifier_->reconfigure(config_.notify, boot_now());
  SourcesConfig sources = wanted.sources;
  sources.publish_prefix = config_.sources.publish_prefix;
  if (sources != config_.sources) {
    config_.sources = std::move(sources);
    ingest_.reconfigure(config_.sources);
    control_->desired().resend_all();
    // Subscribe again even if the filters are the same: a new source needs the retained messages.
    link_->subscribe(subscription_filters(config_.sources));
  }
  if (const auto keys = keys_needing_restart(config_, wanted); !keys.empty()) {
    spdlog::warn("restart edgestate to apply the change to {}", fmt::join(keys, ", "));
  }
  spdlog::info("reloaded the groups, the sources, the alerts and the cap");
}

void Gateway::end_reload() {
  reloading_ = false;
  service_manager_.ready();
  if (std::exchange(reload_again_, false)) {
    loop_.post([this] { reload(); });
  }
}

int Gateway::shut_down() {
  service_manager_.stopping();
  // The link says goodbye from its own thread, so a frozen broker cannot delay the snapshot.
  link_->stop();
  clock_.refresh();
  store_.maintain(boot_now());
  notifier_->finish(boot_now());
  history_->finish(boot_now());
  const auto failure = snapshots_.finish(clock_.state(), boot_now());
  if (mirror_) {
    mirror_->finish();
  }
  if (failure) {
    spdlog::error("stopped without a final snapshot: {}", failure->cause);
    return EXIT_FAILURE;
  }
  spdlog::info("stopped, with everything saved in {}", config_.snapshot.path.string());
  return EXIT_SUCCESS;
}

}  // namespace edgestate
