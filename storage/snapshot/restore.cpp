#include "storage/snapshot/restore.hpp"

#include <algorithm>
#include <limits>
#include <random>
#include <string>
#include <tuple>
#include <vector>

#include "storage/snapshot/log_reader.hpp"
#include "storage/snapshot/read_ahead.hpp"

namespace edgestate::snapshot {
namespace {

Boot identify_boot(const LogReader& log, const ClockState& clock, BootTime now) {
  // Without a boot id, use a random one, so that no earlier run is mistaken for one in this boot.
  Boot boot{
      .id = clock.boot_id.empty() ? "run-" + std::to_string(std::random_device{}()) : clock.boot_id,
      .started = now};
  for (const auto& [number, saved] : log.boots()) {
    if (saved.id == boot.id) {
      boot = saved;
      boot.started = std::min(saved.started, now);
    }
  }
  follow_clock(boot, clock);
  return boot;
}

/// Carries times from the boot that saved them over to this one.
class TimeBridge {
 public:
  /// `saved` is null if the file's record of that boot is lost.
  TimeBridge(const Boot* saved, const Boot& current, BootTime now)
      : saved_(saved), current_(current), now_(now) {}

  Moment carry(Moment moment) const {
    if (moment.kind() == Moment::Kind::unknown) {
      return Moment::unknown(carry_or_restart(moment.boot_time()));
    }
    if (moment.kind() == Moment::Kind::dated) {
      return from_date(moment.wall_time());
    }
    if (saved_ != nullptr && saved_->id == current_.id) {
      return if_past(moment.boot_time());
    }
    if (saved_ != nullptr && saved_->synchronised) {
      return from_date(WallTime{moment.since_epoch() + saved_->wall_offset});
    }
    return Moment::unknown(current_.started);
  }

  /// As `carry`, but a time whose age is unknown becomes `Boot::started`, because `keep_stale`
  /// needs a start on this boot's clock.
  BootTime carry_or_restart(BootTime at) const {
    const Moment carried = carry(Moment::known(at));
    return carried.is_known() ? carried.boot_time() : current_.started;
  }

 private:
  Moment from_date(WallTime date) const {
    return current_.synchronised ? if_past(BootTime{date.time_since_epoch() - current_.wall_offset})
                                 : Moment::dated(date);
  }

  // A time in the future shows that one of the clocks was wrong.
  Moment if_past(BootTime at) const {
    return at <= now_ ? Moment::known(at) : Moment::unknown(current_.started);
  }

  const Boot* saved_;
  const Boot& current_;
  BootTime now_;
};

/// A device's priority when not all fit, lowest first. It counts before the device's age.
enum class Claim : std::uint8_t { none, durable_notes, pinned, held };

Claim claim_of(const LoggedDevice& device, const Store& store) {
  if (device.facts.held) {
    return Claim::held;
  }
  if (store.pins(device.id)) {
    return Claim::pinned;
  }
  return device.notes.empty() ? Claim::none : Claim::durable_notes;
}

/// Ranks devices for keeping, greatest first: by claim, then how well the device's latest time is
/// known, then its boot, then that time.
using Worth = std::tuple<Claim, int, std::int64_t, Duration>;
/// A device's worth, and the number of its row in the log.
using RankedRow = std::pair<Worth, std::int64_t>;

Worth worth_of(const LogReader::Entry& entry, const Store& store) {
  const LoggedDevice& device = entry.device;
  const Claim claim = claim_of(device, store);
  const auto worth_at = [&](Moment moment) {
    const int certainty = moment.is_known() ? 2 : (moment.kind() == Moment::Kind::dated ? 1 : 0);
    return Worth{claim, certainty, entry.boot, moment.since_epoch()};
  };
  Worth worth = worth_at(device.facts.last_heard.value_or(Moment{}));
  for (const FieldChange& reading : device.readings) {
    worth = std::max(worth, worth_at(*reading.measured));
  }
  return worth;
}

class Loader {
 public:
  struct Tally {
    std::uint64_t loaded = 0;
    std::uint64_t live_bytes = 0;
    std::uint64_t awaiting_date = 0;
    std::uint64_t lost_age = 0;
    std::uint64_t left_out = 0;
    std::uint64_t pinned_left_out = 0;
    std::string first_left_out;
  };

  Loader(Store& store, LogReader& log, const Boot& boot, BootTime now)
      : store_(store), log_(log), boot_(boot), now_(now) {}

  Tally load() {
    // The file's own order is much quicker to read, and nearly always everything fits.
    if (!load_in_file_order()) {
      empty_store();
      tally_ = {};
      load_by_worth();
    }
    return tally_;
  }

 private:
  bool load_in_file_order() {
    return read_ahead(log_,
                      [this](LogReader::Entry& entry) { return add(entry) == Outcome::applied; });
  }

  /// Loads the devices most worth keeping first. Ranking all rows at once would take memory for
  /// each, so it works in rounds. Each round reads the whole log, so rounds grow with the store.
  void load_by_worth() {
    constexpr std::size_t first_round = 65'536;
    std::optional<RankedRow> below;
    for (std::size_t round = first_round;;) {
      const std::vector<RankedRow> rows = best_rows(below, round);
      for (const RankedRow& row : rows) {
        if (LogReader::Entry* entry = log_.read(row.second)) {
          add_or_leave_out(*entry, std::get<Claim>(row.first));
        }
        below = row;
      }
      if (rows.size() < round) {
        break;
      }
      round = std::max(4 * first_round, static_cast<std::size_t>(tally_.loaded));
    }
    tally_.left_out = saved_devices_ - tally_.loaded;
  }

  /// Up to `most` of the best rows that rank under `below` and may still fit, best first.
  std::vector<RankedRow> best_rows(const std::optional<RankedRow>& below, std::size_t most) {
    std::vector<RankedRow> rows;
    rows.reserve(most + 1);
    saved_devices_ = 0;
    log_.for_each_device([&](const LogReader::Entry& entry) {
      const RankedRow row{worth_of(entry, store_), entry.number};
      ++saved_devices_;
      if ((below && row >= *below) || !may_fit(entry, std::get<Claim>(row.first))) {
        return true;
      }
      rows.push_back(row);
      std::ranges::push_heap(rows, std::greater{});
      if (rows.size() > most) {
        std::ranges::pop_heap(rows, std::greater{});
        rows.pop_back();
      }
      return true;
    });
    std::ranges::sort_heap(rows, std::greater{});
    return rows;
  }

  bool may_fit(const LogReader::Entry& entry, Claim claim) const {
    return claim != Claim::none || entry.bytes <= most_bytes_;
  }

  void add_or_leave_out(LogReader::Entry& entry, Claim claim) {
    if (!may_fit(entry, claim)) {
      return;
    }
    const Outcome outcome = add(entry);
    if (outcome == Outcome::applied) {
      return;
    }
    if (outcome == Outcome::store_full) {
      // From now on, try only devices of up to half this size. Small ones may still fit, but an
      // older device of similar size must not get in ahead of this one.
      most_bytes_ = std::min(most_bytes_, entry.bytes / 2);
    }
    if (tally_.first_left_out.empty()) {
      append_json_string(tally_.first_left_out, entry.device.id);
    }
    tally_.pinned_left_out += claim >= Claim::pinned ? 1 : 0;
  }

  void empty_store() {
    std::string id;
    const auto take_one = [&id](const DeviceView& device) {
      id = device.id();
      return false;
    };
    for (std::string after;; after = id) {
      store_.scan(after, now_, Scope::stored, take_one);
      if (id == after) {
        return;
      }
      std::ignore = store_.apply({.device = id, .removes = true}, now_);
    }
  }

  Outcome add(LogReader::Entry& entry) {
    const TimeBridge bridge(log_.boot(entry.boot), boot_, now_);
    bool awaiting_date = false;
    bool lost_age = false;
    const auto carry = [&](Moment& moment) {
      const bool had_age = moment.kind() != Moment::Kind::unknown;
      moment = bridge.carry(moment);
      awaiting_date |= moment.kind() == Moment::Kind::dated;
      lost_age |= had_age && moment.kind() == Moment::Kind::unknown;
    };

    LoggedDevice& device = entry.device;
    for (FieldChange& reading : device.readings) {
      carry(*reading.measured);
    }
    if (device.facts.last_heard) {
      carry(*device.facts.last_heard);
    }
    for (std::optional<Moment>* moment : {&device.facts.first_known, &device.facts.since}) {
      if (*moment) {
        *moment = bridge.carry(**moment);
      }
    }
    if (device.facts.idle_since) {
      device.facts.idle_since = bridge.carry_or_restart(*device.facts.idle_since);
    }
    const Outcome outcome = store_.restore({device.id, device.facts, device.readings, device.notes,
                                            restored_snapshot, device.reading_facts},
                                           now_);
    if (outcome == Outcome::applied) {
      ++tally_.loaded;
      tally_.live_bytes += entry.bytes;
      tally_.awaiting_date += awaiting_date ? 1 : 0;
      tally_.lost_age += lost_age ? 1 : 0;
    }
    return outcome;
  }

  Store& store_;
  LogReader& log_;
  const Boot& boot_;
  BootTime now_;
  Tally tally_;
  std::uint64_t saved_devices_ = 0;
  std::size_t most_bytes_ = std::numeric_limits<std::size_t>::max();
};

std::string count_of(std::uint64_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

bool last_other_boot_was_synchronised(const LogReader& log, const Boot& current) {
  bool synchronised = false;
  for (const auto& [number, boot] : log.boots()) {
    synchronised = boot.id == current.id ? synchronised : boot.synchronised;
  }
  return synchronised;
}

void warn_of_ages(const Loader::Tally& tally, std::vector<std::string>& warnings) {
  if (tally.awaiting_date > 0) {
    warnings.push_back("the readings of " + count_of(tally.awaiting_date, "restored device") +
                       " are stale and of unknown age until the clock is synchronised; with a "
                       "real-time clock, set clock.trusted = true");
  }
  if (tally.lost_age > 0) {
    warnings.push_back("the readings of " + count_of(tally.lost_age, "restored device") +
                       " are stale and of unknown age, as the clock that dated them was wrong or "
                       "never synchronised");
  }
}

/// Returns where the file went, or why it could not.
std::string set_aside_corrupt(SnapshotFile& file, Restored& restored) {
  try {
    return "the damaged file is kept as " + file.set_aside().string();
  } catch (const SnapshotError& error) {
    restored.corrupt = true;
    return error.what();
  }
}

}  // namespace

void follow_clock(Boot& boot, const ClockState& clock) {
  if (clock.synchronised || !boot.synchronised) {
    boot.wall_offset = clock.wall_offset;
    boot.synchronised = clock.synchronised;
  }
}

Restored restore_store(Store& store, RecordTable& records, SnapshotFile& file,
                       const ClockState& clock, BootTime now) {
  std::optional<LogReader> log(std::in_place, file.path());
  Restored restored{.boot = identify_boot(*log, clock, now), .log_bytes = log->log_bytes()};
  const Loader::Tally tally = Loader(store, *log, restored.boot, now).load();
  log->for_each_record([&records](const RecordRow& row) { records.restore(row); });
  restored.report.last_run = log->last_run();
  restored.report.devices = store.stats().devices;
  restored.live_bytes = tally.live_bytes;
  restored.expects_clock =
      tally.awaiting_date > 0 || last_other_boot_was_synchronised(*log, restored.boot);
  const std::optional<std::string> damage = log->damage();
  const std::uint64_t lost_rows = log->lost_rows();
  log.reset();

  std::vector<std::string>& warnings = restored.report.warnings;
  if (damage) {
    const std::string lost = lost_rows == 0 ? "" : ", lost at least " + count_of(lost_rows, "row");
    warnings.push_back(file.path().string() + " is corrupt (" + *damage + "): salvaged " +
                       count_of(restored.report.devices, "device") + lost + "; " +
                       set_aside_corrupt(file, restored));
  }
  if (tally.left_out > 0) {
    const std::string copy =
        damage ? "" : "; the earlier file is kept as " + file.keep_copy().string();
    warnings.push_back("left out " + count_of(tally.left_out, "device") + " (" +
                       std::to_string(tally.pinned_left_out) + " pinned), such as " +
                       tally.first_left_out + ", for want of room under max_memory" + copy);
  }
  warn_of_ages(tally, warnings);
  restored.report.salvaged = damage || tally.pinned_left_out > 0;
  restored.needs_rewrite = damage || tally.left_out > 0;
  return restored;
}

}  // namespace edgestate::snapshot
