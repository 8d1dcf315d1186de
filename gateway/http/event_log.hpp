#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "gateway/http/transport.hpp"

namespace edgestate::http {

/// Events that some reader has yet to take. Each is held once, however many readers want it, and
/// its memory is used again, so adding one does not allocate.
class EventLog {
 public:
  using Readers = std::bitset<max_connections>;
  /// Counts events from the first ever added.
  using Position = std::uint64_t;

  explicit EventLog(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  /// Append an event's text to this, then call `commit`.
  std::string& text() { return text_; }
  void commit(const Readers& readers) { entries_.push_back({text_.size(), readers}); }

  bool is_full() const { return bytes_from(0) > most_bytes_; }
  /// Releasing all before this position leaves the log at most half full.
  Position halfway() const;
  /// Whether the reader has an event in `[from, to)`.
  bool holds_any(std::size_t reader, Position from, Position to) const;

  Position end() const { return first_ + entries_.size(); }

  /// Appends the reader's events from `from` on, until `out` holds a slice. Returns where to go on.
  Position read(std::size_t reader, Position from, std::string& out) const;

  void release_before(Position position);

 private:
  struct Entry {
    std::size_t text_end = 0;
    Readers readers;
  };

  std::size_t index_of(Position position) const;
  std::size_t text_begin(std::size_t index) const;
  std::size_t bytes_from(std::size_t index) const;

  std::size_t most_bytes_;
  std::string text_;
  std::vector<Entry> entries_;
  Position first_ = 0;
};

}  // namespace edgestate::http
