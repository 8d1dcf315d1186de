#pragma once

#include <span>
#include <string_view>

#include "storage/live/presence/presence_record.hpp"
#include "storage/live/records/packed_value.hpp"
#include "storage/live/records/varint.hpp"

namespace edgestate::live {

/// A reading or a note. A record's body is a row of these, each as:
///
///     varint   the name's id, doubled, plus one if its stamp or state is not the entry before's
///     varint   if so: its time less the one before, doubled, plus one if the next varint is there
///     varint   its kind, origin and state, if they differ
///     ...      the packed value
///     3 bytes  the hash of the last replay, if its state says that there was one
///
/// The fields of one message therefore store their stamp only once.
struct Entry {
  static constexpr std::size_t replay_hash_bytes = 3;

  TextId name = no_text;
  // The next three mean nothing for a note.
  ReadingState state;
  std::uint32_t last_replay = 0;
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
  ReadingState state_;
};

/// A whole body, or one segment of it.
struct Body {
  std::string_view bytes;
  bool has_blobs = false;
  /// In `Contents::Form::changed_segments`, the blob that holds the segment now.
  TextId replaces = no_text;
};

/// A device's readings and notes, packed and ready to store.
struct Contents {
  enum class Form : std::uint8_t { in_cell, all_segments, changed_segments };

  Form form = Form::in_cell;
  /// For `in_cell`, there is exactly one.
  std::span<const Body> parts;
  std::size_t readings = 0;
  std::size_t notes = 0;
};

/// What the values that are too long for the body cost.
std::uint64_t cost_of_blobs(const TextTable& texts, const Body& body);

class BodyWriter {
 public:
  /// The most that an entry takes beyond its value.
  static constexpr std::size_t entry_overhead = 3 * longest_varint + Entry::replay_hash_bytes;

  /// `out` has room for all that is to be written.
  explicit BodyWriter(char* out) : begin_(out), out_(out) {}

  void write(TextId name, const Entry& entry);
  Body body() const { return {{begin_, out_}, has_blobs_}; }

 private:
  char* begin_;
  char* out_;
  Stamp stamp_;
  ReadingState state_;
  bool has_blobs_ = false;
};

}  // namespace edgestate::live
