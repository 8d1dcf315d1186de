#include "storage/live/records/body.hpp"

#include "storage/live/records/short_text.hpp"
#include "storage/live/records/varint.hpp"

namespace edgestate::live {
namespace {

std::uint64_t kinds_of(Stamp stamp, ReadingState state) {
  return static_cast<unsigned>(stamp.measured.kind()) | static_cast<unsigned>(stamp.origin) << 2 |
         std::uint64_t{state.bits()} << 4;
}

}  // namespace

bool BodyReader::read(Entry& entry) {
  if (in_ == end_) {
    return false;
  }
  const std::uint64_t lead = read_varint(in_);
  if ((lead & 1) != 0) {
    const std::uint64_t step = read_varint(in_);
    const Duration time = stamp_.measured.since_epoch() + Duration{unzigzag(step >> 1)};
    const std::uint64_t kinds = (step & 1) != 0 ? read_varint(in_) : kinds_of(stamp_, state_);
    stamp_ = {Moment{static_cast<Moment::Kind>(kinds & 3), time},
              static_cast<Origin>(kinds >> 2 & 3)};
    state_ = ReadingState{static_cast<std::uint32_t>(kinds >> 4)};
  }
  entry.name = static_cast<TextId>(lead >> 1);
  entry.stamp = stamp_;
  entry.state = state_;
  entry.value = PackedValue::at(in_);
  in_ += entry.value.bytes().size();
  entry.last_replay = 0;
  if (state_.has(ReadingState::was_replayed) && !entry.value.is_note()) {
    for (std::size_t byte = 0; byte < Entry::replay_hash_bytes; ++byte) {
      entry.last_replay |= std::uint32_t{static_cast<unsigned char>(*in_++)} << (8 * byte);
    }
  }
  return true;
}

std::uint64_t cost_of_blobs(const TextTable& texts, const Body& body) {
  if (!body.has_blobs) {
    return 0;
  }
  std::uint64_t cost = 0;
  BodyReader reader(body.bytes);
  for (Entry entry; reader.read(entry);) {
    if (entry.value.is_blob()) {
      cost += texts.cost_of(entry.value.blob_length());
    }
  }
  return cost;
}

void BodyWriter::write(TextId name, const Entry& entry) {
  const bool differs = (entry.stamp != stamp_ || entry.state != state_) && !entry.value.is_note();
  out_ = write_varint(out_, std::uint64_t{name} * 2 + (differs ? 1 : 0));
  if (differs) {
    const std::uint64_t kinds = kinds_of(entry.stamp, entry.state);
    const bool new_kinds = kinds != kinds_of(stamp_, state_);
    const Duration step = entry.stamp.measured.since_epoch() - stamp_.measured.since_epoch();
    out_ = write_varint(out_, zigzag(step.count()) * 2 + (new_kinds ? 1 : 0));
    if (new_kinds) {
      out_ = write_varint(out_, kinds);
    }
    stamp_ = entry.stamp;
    state_ = entry.state;
  }
  out_ = copy_short(out_, entry.value.bytes());
  has_blobs_ = has_blobs_ || entry.value.is_blob();
  if (state_.has(ReadingState::was_replayed) && !entry.value.is_note()) {
    for (std::size_t byte = 0; byte < Entry::replay_hash_bytes; ++byte) {
      *out_++ = static_cast<char>(entry.last_replay >> (8 * byte));
    }
  }
}

}  // namespace edgestate::live
