#include "storage/live/records/body.hpp"

#include <algorithm>

#include "storage/live/records/varint.hpp"

namespace edgestate::live {

bool BodyReader::read(Entry& entry) {
  if (in_ == end_) {
    return false;
  }
  const std::uint64_t lead = read_varint(in_);
  if ((lead & 1) != 0) {
    const auto kinds = static_cast<unsigned char>(*in_++);
    const Duration time = stamp_.measured.since_epoch() + Duration{unzigzag(read_varint(in_))};
    stamp_ = {Moment{static_cast<Moment::Kind>(kinds & 15), time}, static_cast<Origin>(kinds >> 4)};
  }
  entry.name = static_cast<TextId>(lead >> 1);
  entry.stamp = stamp_;
  entry.value = PackedValue::at(in_);
  in_ += entry.value.bytes().size();
  return true;
}

void BodyWriter::clear() {
  size_ = 0;
  stamp_ = {};
  has_blobs_ = false;
}

void BodyWriter::write(const Entry& entry) {
  constexpr std::size_t longest_entry = 2 * longest_varint + 1 + PackedValue::most_bytes;
  if (buffer_.size() < size_ + longest_entry) {
    buffer_.resize(size_ + longest_entry);
  }
  const bool new_stamp = entry.stamp != stamp_ && !entry.value.is_note();
  char* out = write_varint(&buffer_[size_], std::uint64_t{entry.name} * 2 + (new_stamp ? 1 : 0));
  if (new_stamp) {
    const Moment measured = entry.stamp.measured;
    *out++ = static_cast<char>(static_cast<unsigned>(measured.kind()) |
                               static_cast<unsigned>(entry.stamp.origin) << 4);
    const Duration step = measured.since_epoch() - stamp_.measured.since_epoch();
    out = write_varint(out, zigzag(step.count()));
    stamp_ = entry.stamp;
  }
  out = std::ranges::copy(entry.value.bytes(), out).out;
  size_ = static_cast<std::size_t>(out - buffer_.data());
  has_blobs_ = has_blobs_ || entry.value.is_blob();
}

}  // namespace edgestate::live
