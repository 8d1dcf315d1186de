#include "gateway/replay/simulation.hpp"

#include <algorithm>
#include <limits>

namespace edgestate {
namespace {

// As in the live gateway, due work is looked for no more often than this between messages.
constexpr Duration simulated_tick{100};
constexpr BootTime simulated_start{std::chrono::hours{1}};

}  // namespace

Simulation::Simulation(const Config& config, WallTime start, const Publish& on_event,
                       bool keeps_outages)
    : now_(simulated_start),
      worked_at_(now_),
      clock_{.boot_id = "replay",
             .wall_offset = start.time_since_epoch() - now_.time_since_epoch(),
             .synchronised = true},
      store_(config.store, now_, /*seed=*/1),
      ingest_(store_, config.sources, clock_, [](const Publication&) {}) {
  const std::string& prefix = config.sources.publish_prefix;
  const Publish publish = [on_event, topic = prefix + "/events"](Publication publication) {
    return publication.topic != topic || on_event(std::move(publication));
  };
  store_.set_broker_connected(false, now_);
  store_.set_wall_offset(clock_.wall_offset, now_);
  events_.emplace(store_, clock_, prefix, publish);
  alerts_.emplace(store_, clock_, persistence_, config.alerts, prefix, publish, now_);
  if (keeps_outages) {
    // No memory for charts, so the room is all for outages.
    const HistoryOptions options{
        .max_memory = 0, .max_disk = std::uint64_t{4} << 20, .keep = forever};
    history_.emplace(store_, clock_, persistence_, options, std::nullopt, now_, /*seed=*/1);
  }
  store_.set_broker_connected(true, now_);
  work();
}

void Simulation::take(const RecordedMessage& message) {
  const BootTime at = std::max(now_, clock_.to_boot(message.at));
  if (at - worked_at_ >= simulated_tick) {
    run_until(clock_.to_wall(at));
  }
  now_ = at;
  ingest_.take({.topic = message.topic,
                .payload = message.payload,
                .replayed = message.retained,
                .arrived = now_});
}

void Simulation::run_until(WallTime end) {
  const BootTime last = std::max(now_, clock_.to_boot(end));
  for (BootTime due = next_due(); due <= last;) {
    now_ = std::max(now_, due);
    work();
    due = std::max(next_due(), now_ + Duration{1});
  }
  now_ = last;
  worked_at_ = last;
}

void Simulation::work() {
  for (bool more = true; more;) {
    more = store_.maintain(now_);
    more |= history_ && history_->step(now_);
    more |= alerts_->step(now_);
    more |= persistence_.settle();
  }
}

BootTime Simulation::next_due() const {
  // History is due every quarter of an hour, but outages do not need that, so it wakes the
  // simulation at most every 30 days. Otherwise a recording whose clock jumps from 1970 would take
  // minutes.
  const BootTime history_due =
      history_ ? std::max(history_->next_due(), now_ + std::chrono::days{30}) : BootTime::max();
  return std::min({store_.next_due(), alerts_->next_due(), history_due});
}

std::vector<history::Outage> Simulation::outages() {
  std::vector<history::Outage> found;
  history_->list_outages({.limit = std::numeric_limits<std::size_t>::max()},
                         [&found](history::OutagePage page) { found = std::move(page.outages); });
  work();
  return found;
}

}  // namespace edgestate
