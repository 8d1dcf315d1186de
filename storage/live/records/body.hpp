#pragma once

#include <string_view>
#include <vector>

#include "storage/live/records/packed_value.hpp"
#include "storage/live/update.hpp"

namespace edgestate::live {

/// A reading or a note. A record's body is a row of these, each as:
///
///     varint   the name's id, doubled, plus one if a stamp follows
///     byte     the stamp's kind and origin      } left out if the same as the entry before,
///     varint   its time, less the one before    } as for the fields of one message
///     ...      the packed value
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

class BodyWriter {
 public:
  void clear();
  void write(const Entry& entry);

  std::string_view body() const { return {buffer_.data(), size_}; }
  bool has_blobs() const { return has_blobs_; }

 private:
  std::vector<char> buffer_;
  std::size_t size_ = 0;
  Stamp stamp_;
  bool has_blobs_ = false;
};

}  // namespace edgestate::live
