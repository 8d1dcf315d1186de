#include "storage/snapshot/stream_queue.hpp"

#include <algorithm>
#include <utility>

namespace edgestate::snapshot {
namespace {

constexpr std::uint64_t most_waiting_bytes = std::uint64_t{8} << 20;
constexpr std::uint64_t pressing_bytes = most_waiting_bytes / 4;
constexpr std::uint64_t least_outage_bytes = std::uint64_t{32} << 10;
constexpr std::uint64_t most_trimmed_bytes = std::uint64_t{2} << 20;
// An entry goes to the WAL and then to the file, and deleting an old one for it does the same.
constexpr std::uint64_t writes_per_byte = 4;
constexpr std::size_t most_reads = 64;

}  // namespace

void StreamQueue::put(Stream stream, StreamEntry entry) {
  if (max_bytes_ > 0) {
    changes_.put(stream, std::move(entry));
    stats_.dropped += changes_.shrink_to(most_waiting_bytes);
  }
}

void StreamQueue::set_max_bytes(std::uint64_t bytes) {
  max_bytes_ = bytes;
  if (bytes == 0) {
    changes_.shrink_to(0);
  }
}

void StreamQueue::read(StreamQuery query, std::shared_ptr<StreamReader> reader) {
  if (reads_under_way_ >= most_reads) {
    refused_.push_back(std::move(reader));
    wake_();
    return;
  }
  ++reads_under_way_;
  // The file may still have what has expired.
  query.ends_from = std::max(query.ends_from, drop_before_);
  std::vector<SharedEntry> changes = changes_.within(query);
  thread_.push(ReadJob{std::move(query), std::move(changes), std::move(reader)});
}

void StreamQueue::read_and_wait(StreamQuery query, std::shared_ptr<StreamReader> reader) {
  read(std::move(query), std::move(reader));
  thread_.wait_for_reads();
  deliver_reads();
}

void StreamQueue::deliver_reads() {
  for (const ReadJob& job : thread_.take_finished_reads()) {
    --reads_under_way_;
    found_damage_ = found_damage_ || job.found_damage;
    job.reader->deliver(job.failure);
  }
  for (const auto& reader : std::exchange(refused_, {})) {
    reader->deliver("too many reads of the history are waiting for the disk; try again");
  }
}

bool StreamQueue::has_work() const {
  // While nothing else is written, once an hour is enough to delete what has expired.
  const bool has_aged = drop_before_ > dropped_before_ + std::chrono::hours{1};
  return changes_.bytes() > 0 || has_aged || trim_unfinished_ || max_bytes_ < trimmed_to_;
}

bool StreamQueue::is_pressing() const {
  return changes_.bytes() > pressing_bytes || trim_unfinished_;
}

StreamWork StreamQueue::take(std::uint64_t bytes) {
  std::uint64_t room = bytes / writes_per_byte;
  StreamWork work{.drop_before = drop_before_,
                  .max_bytes = max_bytes_,
                  .most_freed_bytes = std::min(room, most_trimmed_bytes)};
  auto& [buckets, outages] = work.entries;
  room += least_outage_bytes;
  outages = changes_.oldest(Stream::outages, room);
  room -= std::min(room, least_outage_bytes);
  buckets = changes_.oldest(Stream::buckets, room);
  return work;
}

void StreamQueue::confirm(const StreamWork& work, bool trimmed) {
  const auto& [buckets, outages] = work.entries;
  changes_.forget(Stream::buckets, buckets);
  changes_.forget(Stream::outages, outages);
  dropped_before_ = work.drop_before;
  trimmed_to_ = work.max_bytes;
  trim_unfinished_ = !trimmed;
}

}  // namespace edgestate::snapshot
