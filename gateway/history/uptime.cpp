#include "gateway/history/uptime.hpp"

#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <tuple>
#include <utility>

#include "gateway/history/outages.hpp"

namespace edgestate::history {
namespace {

std::uint64_t subject_of(std::string_view id) {
  return XXH64(id.data(), id.size(), 0);
}

WallTime arrival_in(std::string_view record) {
  std::int64_t at = 0;
  std::from_chars(record.data(), record.data() + record.size(), at);
  return WallTime{Duration{at}};
}

}  // namespace

void Arrivals::add(std::string_view id, WallTime at) {
  if (records_.size() < most && !records_.find(id)) {
    records_.put(id, std::to_string(at.time_since_epoch().count()));
  }
}

std::optional<WallTime> Arrivals::find(std::string_view id) const {
  const auto record = records_.find(id);
  return record ? std::optional(arrival_in(*record)) : std::nullopt;
}

void Arrivals::rename(std::string_view from, std::string_view to) {
  const auto at = find(from);
  remove(from);
  remove(to);
  if (at) {
    add(to, *at);
  }
}

void Arrivals::drop_before(WallTime date) {
  std::vector<std::string> old;
  records_.for_each([&](std::string_view id, std::string_view record) {
    if (arrival_in(record) < date) {
      old.emplace_back(id);
    }
  });
  for (const std::string& id : old) {
    remove(id);
  }
}

class Downtimes::Reader : public StreamReader {
 public:
  Reader(const Archive& archive, Span window, Done done)
      : renames_(archive.renames), done_(std::move(done)) {
    found_->dates_ = archive.timeline.dates();
    found_->window_ = window;
  }

  bool visit(const StreamEntry& entry) override {
    const Dates& dates = found_->dates_;
    const Span span{dates.shown(entry.key.from),
                    entry.to ? dates.shown(*entry.to) : WallTime::max()};
    const auto kind = kind_of(entry.body);
    if (kind == OutageKind::broker || kind == OutageKind::gateway) {
      found_->blind_.push_back({{span.from, std::min(span.to, found_->window_.to)}});
    } else if (kind) {
      const Entry down{span, subject_of(renames_->present_id(entry.key.subject, entry.key.from))};
      found_->down_.push_back(down);
      if (kind == OutageKind::bridge) {
        found_->bridges_down_.push_back(down);
      }
    }
    return true;
  }

  void conclude() override {
    arrange(found_->down_);
    arrange(found_->bridges_down_);
    arrange(found_->blind_);
    found_->blind_before_ = {Duration{}};
    for (const Entry& blind : found_->blind_) {
      found_->blind_before_.push_back(found_->blind_before_.back() + (blind.to - blind.from));
    }
  }

  void deliver(const std::optional<std::string>& failure) override {
    done_(std::move(found_), failure);
  }

 private:
  static void arrange(std::vector<Entry>& entries) {
    std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
      return std::tie(a.subject, a.from) < std::tie(b.subject, b.from);
    });
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (i > 0 && entries[i - 1].subject == entries[i].subject) {
        entries[i].from = std::max(entries[i].from, entries[i - 1].to);
      }
      entries[i].to = std::max(entries[i].to, entries[i].from);
    }
  }

  std::shared_ptr<const Renames> renames_;
  Done done_;
  std::shared_ptr<Downtimes> found_ = std::make_shared<Downtimes>();
};

void Downtimes::read(const Archive& archive, Span window, Done done) {
  const Dates& dates = archive.timeline.dates();
  window.from = std::max(window.from, dates.shown(archive.timeline.horizon()));
  archive.streams.read({.last = dates.saved(window.to), .ends_from = dates.saved(window.from)},
                       std::make_shared<Reader>(archive, window, std::move(done)));
}

std::span<const Downtimes::Entry> Downtimes::of_subject(const std::vector<Entry>& entries,
                                                        std::string_view id) {
  const auto found = std::ranges::equal_range(entries, subject_of(id), {}, &Entry::subject);
  return {found.begin(), found.end()};
}

Duration Downtimes::seen_in(Span span, std::span<const Entry> bridge_down) const {
  // Maps a date to a clock that stops during `blind_`, so that a difference is time observed.
  const auto seeing_time = [&](WallTime at) {
    const auto next = std::ranges::upper_bound(blind_, at, {}, &Entry::to);
    const WallTime stopped = next == blind_.end() ? at : std::min(at, next->from);
    return stopped - blind_before_[static_cast<std::size_t>(next - blind_.begin())];
  };
  if (span.to <= span.from) {
    return {};
  }
  Duration seen = seeing_time(span.to) - seeing_time(span.from);
  for (auto down = std::ranges::upper_bound(bridge_down, span.from, {}, &Entry::to);
       down != bridge_down.end() && down->from < span.to; ++down) {
    seen -= seeing_time(std::min(down->to, span.to)) - seeing_time(std::max(down->from, span.from));
  }
  return seen;
}

std::optional<Uptime> Downtimes::uptime_of(const DeviceView& device,
                                           const Arrivals& arrivals) const {
  const DeviceFacts facts = device.facts();
  const std::span<const Entry> outages = of_subject(down_, device.id());
  const bool was_heard = facts.last_heard && facts.last_heard->kind() != Moment::Kind::unknown;
  if (outages.empty() && !was_heard && facts.announced != Status::online) {
    return std::nullopt;
  }
  Span known = window_;
  if (const auto arrived = arrivals.find(device.id())) {
    known.from = std::max(known.from, dates_.shown(*arrived));
  }
  const std::span<const Entry> bridge_down = of_subject(bridges_down_, facts.bridge);
  Uptime uptime{.seen = seen_in(known, bridge_down)};
  for (const Entry& outage : outages) {
    if (outage.to > known.from) {
      uptime.down +=
          seen_in({std::max(outage.from, known.from), std::min(outage.to, known.to)}, bridge_down);
      ++uptime.outages;
    }
  }
  return uptime.seen > Duration{} ? std::optional(uptime) : std::nullopt;
}

}  // namespace edgestate::history
