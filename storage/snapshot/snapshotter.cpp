#include "storage/snapshot/snapshotter.hpp"

#include <malloc.h>

#include <algorithm>
#include <utility>

#include "storage/snapshot/batch_writer.hpp"
#include "storage/snapshot/change_collector.hpp"
#include "storage/snapshot/log_size.hpp"
#include "storage/snapshot/restore.hpp"
#include "storage/snapshot/write_budget.hpp"
#include "storage/snapshot/writer_thread.hpp"

namespace edgestate {
namespace {

constexpr Duration longest_retry = std::chrono::seconds{5};
constexpr Duration longest_disk_silence = std::chrono::minutes{1};
// The log grows while compaction is put off, so a brief fault must not put it off for long.
constexpr Duration first_compaction_retry = std::chrono::seconds{5};
constexpr Duration longest_compaction_retry = std::chrono::minutes{10};

}  // namespace

class Snapshotter::Impl {
 public:
  Impl(Store& store, SnapshotOptions options, std::function<void()> wake)
      : store_(store),
        options_(std::move(options)),
        wake_(std::move(wake)),
        budget_(options_.max_write_per_day),
        writer_(options_.path),
        thread_(writer_, wake_) {
    status_.interval = options_.interval;
  }

  RestoreReport restore(const ClockState& clock, BootTime now) {
    snapshot::Restored restored = snapshot::restore_store(store_, writer_.file(), clock, now);
    // Only now, as a restore that runs out of room takes devices out again.
    collector_.emplace(store_);
    boot_ = restored.boot;
    expects_clock_ = restored.expects_clock;
    must_rewrite_ = restored.needs_rewrite;
    log_size_.measure(restored.log_bytes, restored.live_bytes, store_.stats());
    if (restored.corrupt) {
      writer_.condemn_file();
    }
    // Records this boot and what was salvaged, and shows at once whether the disk works.
    finish(clock, now);
    status_.last.reset();
#ifdef __GLIBC__
    malloc_trim(0);
#endif
    return std::move(restored.report);
  }

  bool step(const ClockState& clock, BootTime now) {
    watch_clock(clock, now);
    overrun_ = budget_.is_overrun(now);
    if (const auto result = thread_.take_result()) {
      conclude(*result, now);
    }
    if (phase_ == Phase::idle && is_due(now)) {
      start(now);
    }
    if (phase_ == Phase::collecting && thread_.has_room()) {
      send_slice(now);
      return phase_ == Phase::collecting && thread_.has_room();
    }
    if (phase_ != Phase::idle && now - progressed_ > longest_disk_silence) {
      status_.failure = {"the disk has not answered a write to " + options_.path.string() +
                         " for over a minute"};
      answer(serving_, status_.failure);
      answer(waiting_, status_.failure);
    }
    return false;
  }

  void request(Done done) {
    waiting_.push_back(std::move(done));
    wake_();
  }

  std::optional<SnapshotFailure> finish(const ClockState& clock, BootTime now) {
    bool finished = false;
    std::optional<SnapshotFailure> outcome;
    waiting_.emplace_back([&](const std::optional<SnapshotFailure>& failure) {
      finished = true;
      outcome = failure;
    });
    // Compaction can wait; whoever is starting or stopping the gateway cannot.
    compact_after_ = std::max(compact_after_, now + Duration{1});
    progressed_ = now;
    while (!finished) {
      if (!step(clock, now) && !finished) {
        thread_.wait(phase_ == Phase::collecting);
      }
    }
    return outcome;
  }

  SnapshotStatus status() const {
    SnapshotStatus status = status_;
    status.warning = wal_warning_ ? wal_warning_ : compaction_warning_;
    status.warning = status.warning ? status.warning : corruption_warning_;
    if (!status.warning && overrun_) {
      status.warning =
          "snapshots for desired state, leases and POST /api/v1/snapshot have passed "
          "max_write_per_day, which cannot hold them back; ask less often to spare the disk";
    }
    status.awaiting_clock = expects_clock_ && !boot_.synchronised;
    return status;
  }

 private:
  enum class Phase : std::uint8_t { idle, collecting, committing };
  enum class Kind : std::uint8_t {
    append,
    /// A rewrite that only saves room, so that an append will do if it fails.
    compaction,
    rewrite,
  };

  static void answer(std::vector<Done>& requests, const std::optional<SnapshotFailure>& failure) {
    // A callback may ask for another snapshot.
    for (const Done& done : std::exchange(requests, {})) {
      done(failure);
    }
  }

  void watch_clock(const ClockState& clock, BootTime now) {
    snapshot::follow_clock(boot_, clock);
    if (boot_.synchronised && !std::exchange(gave_wall_offset_, true)) {
      store_.set_wall_offset(boot_.wall_offset, now);
    }
  }

  bool is_due(BootTime now) {
    if (!waiting_.empty() || !serving_.empty() || retry_now_) {
      return true;
    }
    if (now < next_due_) {
      return false;
    }
    if (collector_->has_changes() || must_rewrite_ || status_.failure || wal_warning_ ||
        boot_ != saved_boot_) {
      return true;
    }
    next_due_ = now + options_.interval;
    status_.interval = options_.interval;
    return false;
  }

  Kind choose_kind(BootTime now) const {
    if (must_rewrite_) {
      return Kind::rewrite;
    }
    // While the WAL cannot be folded in, a rewrite would only add to it.
    const bool may_compact = !status_.failure && !wal_warning_ && now >= compact_after_;
    const bool is_awaited = !waiting_.empty();
    return may_compact && log_size_.wants_compaction(store_.stats(), is_awaited) ? Kind::compaction
                                                                                 : Kind::append;
  }

  void start(BootTime now) {
    must_rewrite_ = must_rewrite_ || collector_->lost_removals();
    kind_ = choose_kind(now);
    collector_->start(kind_ != Kind::append);
    std::ranges::move(waiting_, std::back_inserter(serving_));
    waiting_.clear();
    saved_boot_ = boot_;
    next_batch_ = {.begins = boot_, .rewrites = kind_ != Kind::append};
    started_ = now;
    retry_now_ = false;
    phase_ = Phase::collecting;
  }

  void send_slice(BootTime now) {
    progressed_ = now;
    collector_->collect(next_batch_, now);
    if (next_batch_.commits) {
      phase_ = Phase::committing;
      collected_from_ = store_.stats();
    }
    if (next_batch_.commits || !next_batch_.rows.empty()) {
      thread_.push(std::exchange(next_batch_, {}));
    }
  }

  void conclude(const snapshot::WriteResult& result, BootTime now) {
    phase_ = Phase::idle;
    if (result.corruption_warning) {
      corruption_warning_ = result.corruption_warning;
    }
    if (!result.failure && !result.needs_rewrite) {
      record_success(result, now);
    } else if (result.needs_rewrite) {
      must_rewrite_ = true;
      retry_now_ = true;
    } else if (kind_ == Kind::compaction) {
      compaction_warning_ = "compaction is put off: " + result.failure->cause;
      compact_after_ = now + compaction_retry_;
      compaction_retry_ = std::min(compaction_retry_ * 2, longest_compaction_retry);
      retry_now_ = true;
    } else {
      status_.failure = result.failure;
    }
    schedule(result.written_bytes, now);
    if (!retry_now_) {
      answer(serving_, status_.failure);
    }
  }

  void record_success(const snapshot::WriteResult& result, BootTime now) {
    collector_->confirm();
    if (kind_ == Kind::append) {
      log_size_.add(result.appended_bytes);
    } else {
      log_size_.measure(result.appended_bytes, result.appended_bytes, collected_from_);
      compaction_warning_.reset();
      compaction_retry_ = first_compaction_retry;
    }
    must_rewrite_ = false;
    wal_warning_ = result.wal_warning;
    status_.failure.reset();
    status_.last = now;
  }

  void schedule(std::uint64_t written, BootTime now) {
    status_.bytes_written += written;
    if (!serving_.empty()) {
      budget_.count_requested(written, now);
    }
    const double compaction = static_cast<double>(written) * collector_->unchanged_share();
    const Duration wait = budget_.spend(written, static_cast<std::uint64_t>(compaction), started_);
    status_.interval = std::max(options_.interval, wait);
    next_due_ = started_ + status_.interval;
    if (status_.failure) {
      next_due_ = std::max(now + std::min(options_.interval, longest_retry), started_ + wait);
    }
  }

  Store& store_;
  SnapshotOptions options_;
  std::function<void()> wake_;
  snapshot::WriteBudget budget_;
  snapshot::LogSize log_size_;
  snapshot::BatchWriter writer_;
  std::optional<snapshot::ChangeCollector> collector_;
  snapshot::WriterThread thread_;

  snapshot::Boot boot_;
  snapshot::Boot saved_boot_;
  bool expects_clock_ = false;
  bool gave_wall_offset_ = false;

  // The snapshot under way.
  Phase phase_ = Phase::idle;
  Kind kind_ = Kind::append;
  snapshot::Batch next_batch_;
  BootTime started_;
  BootTime progressed_;
  StoreStats collected_from_;
  std::vector<Done> serving_;

  // The next one.
  std::vector<Done> waiting_;
  BootTime next_due_;
  BootTime compact_after_;
  Duration compaction_retry_ = first_compaction_retry;
  bool must_rewrite_ = false;
  bool retry_now_ = false;

  SnapshotStatus status_;
  bool overrun_ = false;
  std::optional<std::string> wal_warning_;
  std::optional<std::string> compaction_warning_;
  std::optional<std::string> corruption_warning_;
};

Snapshotter::Snapshotter(Store& store, SnapshotOptions options, std::function<void()> wake)
    : impl_(std::make_unique<Impl>(store, std::move(options), std::move(wake))) {}

Snapshotter::~Snapshotter() = default;

RestoreReport Snapshotter::restore(const ClockState& clock, BootTime now) {
  return impl_->restore(clock, now);
}

bool Snapshotter::step(const ClockState& clock, BootTime now) {
  return impl_->step(clock, now);
}

void Snapshotter::request(Done done) {
  impl_->request(std::move(done));
}

std::optional<SnapshotFailure> Snapshotter::finish(const ClockState& clock, BootTime now) {
  return impl_->finish(clock, now);
}

SnapshotStatus Snapshotter::status() const {
  return impl_->status();
}

}  // namespace edgestate
