#include "storage/live/records/body.hpp"

#include "storage/live/records/short_text.hpp"
#include "storage/live/records/varint.hpp"

namespace edgestate::live {
namespace {

unsigned kinds_of(Stamp stamp) {
  return static_cast<unsigned>(stamp.measured.kind()) | static_cast<unsigned>(stamp.origin) << 4;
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
    const unsigned kinds = (step & 1) != 0 ? static_cast<unsigned char>(*in_++) : kinds_of(stamp_);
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
    const bool new_kinds = kinds_of(stamp) != kinds_of(stamp_);
    const Duration step = stamp.measured.since_epoch() - stamp_.measured.since_epoch();
    out_ = write_varint(out_, zigzag(step.count()) * 2 + (new_kinds ? 1 : 0));
    if (new_kinds) {
      *out_++ = static_cast<char>(kinds_of(stamp));
    }
    stamp_ = stamp;
  }
  out_ = copy_short(out_, value.bytes());
  has_blobs_ = has_blobs_ || value.is_blob();
}

}  // namespace edgestate::live
