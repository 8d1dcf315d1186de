#include "storage/snapshot/log_reader.hpp"

#include <xxhash.h>

#include <algorithm>
#include <random>
#include <utility>

namespace edgestate::snapshot {
namespace {

/// A row of the log. A hash stands in for the id, so that it takes 12 bytes.
struct Mention {
  std::uint32_t hash_high;
  std::uint32_t hash_low;
  /// Counted from the log's first row.
  std::uint32_t place : 31;
  std::uint32_t removed : 1;

  std::uint64_t device() const { return std::uint64_t{hash_high} << 32 | hash_low; }
};

constexpr std::int64_t highest_place = INT32_MAX;
// Past this many, outdated mentions are dropped along the way.
constexpr std::size_t usual_most_mentions = 1'250'000;

void keep_latest(std::vector<Mention>& mentions) {
  std::ranges::sort(mentions, [](const Mention& left, const Mention& right) {
    return left.device() != right.device() ? left.device() < right.device()
                                           : left.place > right.place;
  });
  mentions.erase(std::ranges::unique(mentions, {}, &Mention::device).begin(), mentions.end());
}

/// The columns of a row of the log. The text is valid until the statement's next step.
struct Columns {
  explicit Columns(const Statement& row)
      : number(row.integer(0)),
        device(row.text(1)),
        boot(row.integer(2)),
        at(row.integer(3)),
        field_set(row.integer(4)),
        values(row.text(5)),
        times(row.text(6)),
        facts(row.text(7)),
        checksum(row.integer(8)) {}

  bool are_intact(Checksum& sum) const {
    return checksum == sum.of(number, device, boot, at, field_set, values, times, facts);
  }
  std::size_t stored_bytes() const {
    return device.size() + values.size() + times.size() + facts.size() + Row::overhead_bytes;
  }

  std::int64_t number;
  std::string_view device;
  std::int64_t boot;
  std::int64_t at;
  std::int64_t field_set;
  std::string_view values;
  std::string_view times;
  std::string_view facts;
  std::int64_t checksum;
};

}  // namespace

LogReader::LogReader(const std::filesystem::path& path) : file_(path) {
  const bool has_log = file_.version() > 0 && file_.survive([this] {
    find_row_.emplace(file_.database(), "SELECT * FROM log WHERE number >= ? ORDER BY number");
    find_names_.emplace(file_.database(),
                        "SELECT names, checksum FROM field_sets WHERE number = ?");
  });
  if (has_log) {
    read_boots();
    index_log(std::filesystem::file_size(path));
  }
}

void LogReader::for_each_record(const std::function<void(const RecordRow&)>& visit) {
  if (file_.version() < 2) {
    return;
  }
  file_.scan("records", [&](const Statement& found) {
    const RecordRow row{found.integer(0), std::string(found.text(1)), std::string(found.text(2)),
                        std::string(found.text(3))};
    const bool intact = found.integer(4) == checksum_.of(row.number, row.kind, row.key, row.value);
    if (intact) {
      visit(row);
    }
    return intact;
  });
}

void LogReader::read_boots() {
  file_.scan("boots", [this](const Statement& found) {
    if (found.integer(5) != checksum_.of(found.integer(0), found.text(1), found.integer(2),
                                         found.integer(3), found.integer(4))) {
      return false;
    }
    boots_[found.integer(0)] = {.id = std::string(found.text(1)),
                                .started = BootTime{Duration{found.integer(2)}},
                                .wall_offset = Duration{found.integer(3)},
                                .synchronised = found.integer(4) != 0};
    return true;
  });
}

const Boot* LogReader::boot(std::int64_t number) const {
  const auto found = boots_.find(number);
  return found == boots_.end() ? nullptr : &found->second;
}

void LogReader::index_log(std::uintmax_t file_bytes) {
  std::vector<Mention> mentions;
  // Reserve generously: untouched pages take no memory, whereas growing holds two copies at once.
  constexpr std::uintmax_t least_row_bytes = 24;
  mentions.reserve(static_cast<std::size_t>(
      std::min<std::uintmax_t>(file_bytes / least_row_bytes, 2 * usual_most_mentions)));
  std::size_t most_mentions = usual_most_mentions;
  std::int64_t last_row = 0;
  const std::uint64_t seed = std::random_device{}();
  file_.scan("log", [&](const Statement& found) {
    const Columns row(found);
    const std::int64_t number = row.number;
    if (!row.are_intact(checksum_) || (last_row > 0 && number - first_row_ > highest_place)) {
      return false;
    }
    if (last_row == 0) {
      first_row_ = number;
    } else if (number > last_row + 1) {
      lost_rows_ += number - last_row - 1;
      file_.note_damage("rows are missing");
    }
    last_row = number;
    if (mentions.size() == most_mentions) {
      keep_latest(mentions);
      most_mentions = std::max(most_mentions, mentions.size() * 3 / 2);
    }
    const std::uint64_t hash = XXH3_64bits_withSeed(row.device.data(), row.device.size(), seed);
    mentions.push_back({static_cast<std::uint32_t>(hash >> 32), static_cast<std::uint32_t>(hash),
                        static_cast<std::uint32_t>(number - first_row_) & INT32_MAX,
                        row.values.empty()});
    log_bytes_ += row.stored_bytes();
    if (!boots_.empty() && row.boot == boots_.rbegin()->first) {
      newest_time_ = std::max(newest_time_, BootTime{Duration{row.at}});
    }
    return true;
  });

  keep_latest(mentions);
  is_latest_.resize(mentions.empty() ? 0 : static_cast<std::size_t>(last_row - first_row_) + 1);
  for (const Mention& latest : mentions) {
    is_latest_[latest.place] = latest.removed == 0;
  }
}

bool LogReader::for_each_device(const std::function<bool(Entry&)>& visit, std::int64_t after) {
  const auto first = static_cast<std::size_t>(std::max<std::int64_t>(after + 1 - first_row_, 0));
  for (std::size_t place = first; place < is_latest_.size(); ++place) {
    Entry* entry =
        is_latest_[place] ? read(first_row_ + static_cast<std::int64_t>(place)) : nullptr;
    if (entry != nullptr && !visit(*entry)) {
      return false;
    }
  }
  return true;
}

std::optional<LastRun> LogReader::last_run() const {
  if (boots_.empty()) {
    return std::nullopt;
  }
  const Boot& last = boots_.rbegin()->second;
  return LastRun{{last.id, last.wall_offset, last.synchronised},
                 std::max(last.started, newest_time_)};
}

bool LogReader::load_names(std::int64_t field_set) {
  if (field_set == names_of_) {
    return true;
  }
  if (field_set == 0) {
    row_.names = "[]";
  } else if (find_names_->with(field_set).step() &&
             find_names_->integer(1) == checksum_.of(field_set, find_names_->text(0))) {
    row_.names = find_names_->text(0);
  } else {
    return false;
  }
  names_of_ = field_set;
  return true;
}

bool LogReader::load_row(std::int64_t number) {
  // Stepping to the next row is much quicker than looking it up.
  if (std::exchange(next_row_, 0) != number) {
    find_row_->with(number);
  }
  if (!find_row_->step()) {
    return false;
  }
  const Columns row(*find_row_);
  if (row.number != number || !row.are_intact(checksum_)) {
    return false;
  }
  next_row_ = number + 1;
  row_.device = row.device;
  row_.at = row.at;
  row_.values = row.values;
  row_.times = row.times;
  row_.facts = row.facts;
  entry_.number = number;
  entry_.boot = row.boot;
  entry_.bytes = row.stored_bytes();
  return load_names(row.field_set);
}

LogReader::Entry* LogReader::read(std::int64_t number) {
  bool intact = false;
  file_.survive([&] { intact = load_row(number) && decoder_.decode(row_, entry_.device); });
  if (!intact) {
    ++lost_rows_;
    file_.note_damage("a row cannot be decoded");
    is_latest_.at(static_cast<std::size_t>(number - first_row_)) = false;
    return nullptr;
  }
  return &entry_;
}

}  // namespace edgestate::snapshot
