#include "storage/snapshot/snapshotter.hpp"

#include <algorithm>
#include <utility>

#include "storage/snapshot/batch_writer.hpp"
#include "storage/snapshot/change_collector.hpp"
#include "storage/snapshot/log_size.hpp"
#include "storage/snapshot/persistence.hpp"
#include "storage/snapshot/record_table.hpp"
#include "storage/snapshot/restore.hpp"
#include "storage/snapshot/stream_queue.hpp"
#include "storage/snapshot/write_budget.hpp"
#include "storage/snapshot/writer_thread.hpp"

namespace edgestate {
namespace {

constexpr Duration longest_retry = std::chrono::seconds{5};
constexpr Duration longest_disk_silence = std::chrono::minutes{1};
// The log grows while compaction is put off, so a brief fault must not put it off for long.
constexpr Duration first_compaction_retry = std::chrono::seconds{5};
constexpr Duration longest_compaction_retry = std::chrono::minutes{10};
constexpr Duration history_pause = std::chrono::minutes{1};
constexpr std::uint64_t first_shed_bytes = std::uint64_t{256} << 10;
constexpr std::uint64_t most_shed_bytes = std::uint64_t{16} << 20;
// Writing history in smaller parts would be mostly overhead.
constexpr std::uint64_t least_history_write = std::uint64_t{256} << 10;

std::string rough_length(Duration length) {
  using namespace std::chrono;
  if (length < minutes{2}) {
    return std::to_string(ceil<seconds>(length).count()) + " s";
  }
  return std::to_string(round<minutes>(length).count()) + " min";
}

}  // namespace

class Snapshotter::Impl final : public Persistence, private snapshot::RecordSaver {
 public:
  Impl(Store& store, SnapshotOptions options, std::function<void()> wake)
      : store_(store),
        options_(std::move(options)),
        wake_(std::move(wake)),
        budget_(options_.max_write_per_day),
        writer_(options_.path, options_.max_write_per_day),
        thread_(writer_, wake_),
        streams_(thread_, wake_) {
    status_.interval = options_.interval;
  }

  RestoreReport restore(const ClockState& clock, BootTime now) {
    snapshot::Restored restored =
        snapshot::restore_store(store_, records_, writer_.file(), clock, now);
    // Start listening only now: a restore that runs out of room removes devices again, and those
    // removals must not be recorded.
    collector_.emplace(store_);
    boot_ = restored.boot;
    expects_clock_ = restored.expects_clock;
    must_rewrite_ = restored.needs_rewrite;
    log_size_.measure(restored.log_bytes, restored.live_bytes, store_.stats());
    if (restored.corrupt) {
      writer_.condemn_file();
    }
    // A first snapshot records this boot and anything salvaged, and shows whether the disk works.
    finish(clock, now);
    status_.last.reset();
    return std::move(restored.report);
  }

  bool step(const ClockState& clock, BootTime now) {
    watch_clock(clock, now);
    overrun_ = budget_.is_overrun(now);
    if (const auto result = thread_.take_result()) {
      conclude(*result, now);
    }
    streams_.deliver_reads();
    if (phase_ == Phase::idle) {
      start_what_is_due(now);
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

  BootTime next_due() const { return phase_ == Phase::idle ? next_due_ : started_; }

  void request(Done done) {
    snapshot_requested_ = true;
    save_records(std::move(done));
  }

  Records& records(std::string_view kind) override { return records_.of_kind(kind); }
  Streams& streams() override { return streams_; }
  void include_device(std::string_view id) override { collector_->include(id); }

  std::optional<SnapshotFailure> finish(const ClockState& clock, BootTime now) {
    bool finished = false;
    std::optional<SnapshotFailure> outcome;
    snapshot_requested_ = true;
    waiting_.emplace_back([&](const std::optional<SnapshotFailure>& failure) {
      finished = true;
      outcome = failure;
    });
    // Put off compaction, which would slow the gateway's start or stop.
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
    status.warning = gravest_warning();
    status.awaiting_clock = expects_clock_ && !boot_.synchronised;
    return status;
  }

 private:
  enum class Phase : std::uint8_t { idle, collecting, committing };
  using Kind = snapshot::WriteKind;

  void save_records(Done done) override {
    waiting_.push_back(std::move(done));
    wake_();
  }

  static void answer(std::vector<Done>& requests, const std::optional<SnapshotFailure>& failure) {
    // A callback may ask for another snapshot.
    for (const Done& done : std::exchange(requests, {})) {
      done(failure);
    }
  }

  std::optional<std::string> gravest_warning() const {
    for (const auto* warning :
         {&wal_warning_, &compaction_warning_, &shed_warning_, &corruption_warning_}) {
      if (*warning) {
        return *warning;
      }
    }
    if (overrun_) {
      return "writes for desired state, leases, the registry and POST /api/v1/snapshot have passed "
             "max_write_per_day, which cannot hold them back; ask less often to spare the disk";
    }
    if (warned_interval_) {
      return "to keep within snapshot.max_write_per_day, snapshots are about " +
             rough_length(*warned_interval_) +
             " apart, and a power cut can lose that much; raise the limit if the disk can take it";
    }
    return std::nullopt;
  }

  /// Sets the interval. The one in the warning changes only when it doubles or halves, because each
  /// new warning text is logged.
  void set_interval(Duration interval) {
    status_.interval = interval;
    const Duration last = warned_interval_.value_or(options_.interval);
    if (interval == options_.interval) {
      warned_interval_.reset();
    } else if (interval > 2 * last || interval < last / 2) {
      warned_interval_ = interval;
    }
  }

  void watch_clock(const ClockState& clock, BootTime now) {
    snapshot::follow_clock(boot_, clock);
    if (boot_.synchronised && !std::exchange(gave_wall_offset_, true)) {
      store_.set_wall_offset(boot_.wall_offset, now);
    }
  }

  void start_what_is_due(BootTime now) {
    retry_now_ = streams_.take_damage() || retry_now_;
    // After a failure, only a whole snapshot can tell what the file lacks.
    const bool needs_whole = !waiting_.empty() && (status_.failure || must_rewrite_);
    if (snapshot_requested_ || retry_now_ || needs_whole || is_due(now)) {
      start(choose_kind(now), now);
    } else if (!waiting_.empty() || checkpoint_due_ || history_cannot_wait(now)) {
      start(Kind::partial, now);
    }
  }

  bool history_cannot_wait(BootTime now) const {
    return streams_.is_pressing() && !status_.failure && !must_rewrite_ &&
           now >= history_paused_until_ && budget_.spare(now) >= least_history_write;
  }

  bool is_due(BootTime now) {
    if (now < next_due_) {
      return false;
    }
    if (collector_->has_changes() || records_.has_changes() || streams_.has_work() ||
        must_rewrite_ || status_.failure || wal_warning_ || boot_ != saved_boot_ || log_grew_) {
      return true;
    }
    next_due_ = now + options_.interval;
    set_interval(options_.interval);
    return false;
  }

  Kind choose_kind(BootTime now) {
    must_rewrite_ = must_rewrite_ || collector_->lost_removals();
    if (must_rewrite_) {
      return Kind::rewrite;
    }
    // While the WAL cannot be checkpointed, a compaction would only make it larger.
    const bool may_compact =
        !status_.failure && !wal_warning_ && shed_bytes_ == 0 && now >= compact_after_;
    const bool is_awaited = !waiting_.empty();
    return may_compact && log_size_.wants_compaction(store_.stats(), is_awaited) ? Kind::compaction
                                                                                 : Kind::append;
  }

  void start(Kind kind, BootTime now) {
    kind_ = kind;
    collector_->start(kind);
    // A second attempt serves the same requests.
    was_requested_ = std::exchange(snapshot_requested_, false) || (retry_now_ && was_requested_);
    stream_work_ = take_stream_work(now);
    std::ranges::move(waiting_, std::back_inserter(serving_));
    waiting_.clear();
    saved_boot_ = boot_;
    next_batch_ = {
        .begins = boot_, .kind = kind, .shed_bytes = shed_bytes_, .records = records_.take(kind)};
    started_ = now;
    retry_now_ = false;
    phase_ = Phase::collecting;
  }

  /// History gets only what the disk and the budget can spare, unless a snapshot was asked for.
  std::shared_ptr<const snapshot::StreamWork> take_stream_work(BootTime now) {
    const bool is_awaited_part = kind_ == Kind::partial && !waiting_.empty();
    const bool is_paused = now < history_paused_until_ && (retry_now_ || !was_requested_);
    if (is_awaited_part || is_paused || !streams_.has_work()) {
      return nullptr;
    }
    const std::uint64_t bytes = was_requested_ ? UINT64_MAX : budget_.spare(now);
    return std::make_shared<const snapshot::StreamWork>(streams_.take(bytes));
  }

  void send_slice(BootTime now) {
    progressed_ = now;
    collector_->collect(next_batch_, now);
    if (next_batch_.commits) {
      prepare_commit();
    }
    if (next_batch_.commits || !next_batch_.rows.empty()) {
      thread_.push(std::exchange(next_batch_, {}));
    }
  }

  void prepare_commit() {
    phase_ = Phase::committing;
    collected_from_ = store_.stats();
    const snapshot::RowSizes& sizes = collector_->sizes();
    const bool replaces_log = kind_ == Kind::compaction || kind_ == Kind::rewrite;
    next_batch_.streams = stream_work_;
    next_batch_.most_free_share = log_size_.most_free_share(sizes, replaces_log, collected_from_);
    next_batch_.room_bytes = kind_ == Kind::compaction ? sizes.room_for_compactions() : 0;
    next_batch_.is_awaited_save = kind_ == Kind::partial && !serving_.empty();
  }

  void conclude(const snapshot::WriteResult& result, BootTime now) {
    phase_ = Phase::idle;
    checkpoint_due_ = result.checkpoint_due;
    if (result.corruption_warning) {
      corruption_warning_ = result.corruption_warning;
    }
    if (result.stream_bytes) {
      streams_.set_disk_bytes(*result.stream_bytes);
    }
    if (result.shed_history) {
      shed_warning_ = "the disk is full, so the oldest history was deleted to make room";
      history_paused_until_ = now + history_pause;
    }
    if (!result.failure && !result.needs_rewrite) {
      record_success(result, now);
    } else {
      retry_now_ = prepare_retry(result, now);
    }
    stream_work_.reset();
    schedule(result, now);
    if (!retry_now_) {
      shed_bytes_ = 0;
      answer(serving_, status_.failure);
    }
  }

  /// Returns whether another attempt, made at once, may succeed.
  bool prepare_retry(const snapshot::WriteResult& result, BootTime now) {
    if (result.needs_rewrite) {
      must_rewrite_ = true;
      return true;
    }
    if (kind_ == Kind::compaction) {
      compaction_warning_ = "compaction is put off: " + result.failure->cause;
      compact_after_ = now + compaction_retry_;
      compaction_retry_ = std::min(compaction_retry_ * 2, longest_compaction_retry);
      return true;
    }
    // On a full disk, first retry without the new history, then delete more and more of the old.
    if (result.failure->disk_full && stream_work_) {
      history_paused_until_ = now + history_pause;
      return true;
    }
    const bool may_shed = shed_bytes_ == 0 || result.shed_history;
    if (result.failure->disk_full && may_shed && streams_.stats().disk_bytes > 0) {
      history_paused_until_ = now + history_pause;
      shed_bytes_ = std::clamp(2 * shed_bytes_, first_shed_bytes, most_shed_bytes);
      return true;
    }
    status_.failure = result.failure;
    return false;
  }

  void record_success(const snapshot::WriteResult& result, BootTime now) {
    collector_->confirm();
    records_.confirm();
    if (stream_work_) {
      streams_.confirm(*stream_work_, result.streams_trimmed);
      shed_warning_.reset();
    }
    wal_warning_ = result.wal_warning;
    status_.failure.reset();
    log_grew_ = kind_ == Kind::partial && (log_grew_ || result.appended_bytes > 0);
    if (kind_ == Kind::partial || kind_ == Kind::append) {
      log_size_.add(result.appended_bytes);
    } else {
      log_size_.measure(result.appended_bytes, result.appended_bytes, collected_from_);
      compaction_warning_.reset();
      compaction_retry_ = first_compaction_retry;
    }
    if (kind_ != Kind::partial) {
      log_size_.learn(collector_->sizes(), collected_from_);
      must_rewrite_ = false;
      status_.last = now;
    }
  }

  void schedule(const snapshot::WriteResult& result, BootTime now) {
    const std::uint64_t written = result.written_bytes;
    status_.bytes_written += written;
    budget_.set_prepaid(result.checkpoint_share);
    if (!serving_.empty()) {
      budget_.count_requested(written, now);
    }
    if (kind_ == Kind::partial && !status_.failure) {
      budget_.add_to_next(written);
      return;
    }
    const double compaction =
        static_cast<double>(written - result.salvage_bytes) * collector_->sizes().unchanged_share();
    const Duration wait = budget_.spend(
        written, static_cast<std::uint64_t>(compaction) + result.salvage_bytes, started_);
    set_interval(std::max(options_.interval, wait));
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
  snapshot::RecordTable records_{*this};
  snapshot::WriterThread thread_;
  snapshot::StreamQueue streams_;

  snapshot::Boot boot_;
  snapshot::Boot saved_boot_;
  bool expects_clock_ = false;
  bool gave_wall_offset_ = false;

  // The snapshot under way.
  Phase phase_ = Phase::idle;
  Kind kind_ = Kind::append;
  bool was_requested_ = false;
  snapshot::Batch next_batch_;
  std::shared_ptr<const snapshot::StreamWork> stream_work_;
  BootTime started_;
  BootTime progressed_;
  StoreStats collected_from_;
  std::vector<Done> serving_;

  // The next one.
  std::vector<Done> waiting_;
  BootTime next_due_;
  BootTime compact_after_;
  Duration compaction_retry_ = first_compaction_retry;
  BootTime history_paused_until_ = BootTime::min();
  std::uint64_t shed_bytes_ = 0;
  bool snapshot_requested_ = false;
  /// Partial writes have added to the log, and only a snapshot can compact it.
  bool log_grew_ = false;
  bool checkpoint_due_ = false;
  bool must_rewrite_ = false;
  bool retry_now_ = false;

  SnapshotStatus status_;
  bool overrun_ = false;
  std::optional<Duration> warned_interval_;
  std::optional<std::string> wal_warning_;
  std::optional<std::string> compaction_warning_;
  std::optional<std::string> corruption_warning_;
  std::optional<std::string> shed_warning_;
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

BootTime Snapshotter::next_due() const {
  return impl_->next_due();
}

void Snapshotter::request(Done done) {
  impl_->request(std::move(done));
}

std::optional<SnapshotFailure> Snapshotter::finish(const ClockState& clock, BootTime now) {
  return impl_->finish(clock, now);
}

Persistence& Snapshotter::persistence() {
  return *impl_;
}

SnapshotStatus Snapshotter::status() const {
  return impl_->status();
}

}  // namespace edgestate
