#pragma once

#include <string_view>

#include "storage/live/records/packed_value.hpp"
#include "storage/live/records/varint.hpp"
#include "storage/live/update.hpp"

namespace edgestate::live {

/// A reading or a note. A record's body is a row of these, each as:
///
///     varint   the name's id, doubled, plus one if the stamp differs from that of the entry before
///     varint   if so: its time less the one before, doubled, plus one if the next byte is there
///     byte     its kind and origin, if they differ
///     ...      the packed value
///
/// So the fields of one message share a stamp.
struct Entry {
  TextId name = no_text;
  /// Means nothing for a note.
  Stamp stamp;
  PackedValue value;
};

class BodyReader {
 public:
  explicit BodyReader(std::string_view body) : in_(body.data()), end_(in_ + body.size()) {}

  /// Returns false at the end.
  bool read(Entry& entry);

 private:
  const char* in_;
  const char* end_;
  Stamp stamp_;
};

struct Body {
  std::string_view bytes;
  bool has_blobs = false;
};

class BodyWriter {
 public:
  /// The most that an entry takes beyond its value.
  static constexpr std::size_t entry_overhead = 2 * longest_varint + 1;

  /// `out` has room for all that is to be written.
  explicit BodyWriter(char* out) : begin_(out), out_(out) {}

  void write(TextId name, Stamp stamp, PackedValue value);
  Body body() const { return {{begin_, out_}, has_blobs_}; }

 private:
  char* begin_;
  char* out_;
  Stamp stamp_;
  bool has_blobs_ = false;
};

}  // namespace edgestate::live
