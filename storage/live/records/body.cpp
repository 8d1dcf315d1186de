#include "storage/live/records/body.hpp"

#include "storage/live/records/short_text.hpp"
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

void BodyWriter::write(TextId name, Stamp stamp, PackedValue value) {
  const bool new_stamp = stamp != stamp_ && !value.is_note();
  out_ = write_varint(out_, std::uint64_t{name} * 2 + (new_stamp ? 1 : 0));
  if (new_stamp) {
    *out_++ = static_cast<char>(static_cast<unsigned>(stamp.measured.kind()) |
                                static_cast<unsigned>(stamp.origin) << 4);
    const Duration step = stamp.measured.since_epoch() - stamp_.measured.since_epoch();
    out_ = write_varint(out_, zigzag(step.count()));
    stamp_ = stamp;
  }
  out_ = copy_short(out_, value.bytes());
  has_blobs_ = has_blobs_ || value.is_blob();
}

}  // namespace edgestate::live
