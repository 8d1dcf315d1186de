#include "storage/live/records/segments.hpp"

#include <algorithm>
#include <array>
#include <string>

#include "storage/live/records/short_text.hpp"

namespace edgestate::live {
namespace {

/// The low bits of a name's id. Two names can share them, which only costs a look at a segment.
using NameKey = std::uint16_t;

struct DirectoryRow {
  TextId blob = no_text;
  /// A segment that is not full repeats its first key.
  std::array<NameKey, entries_in_segment> keys{};
};
static_assert(TextTable::piece_bytes % sizeof(DirectoryRow) == 0, "no row spans two pieces");

bool row_has(const char* row, NameKey wanted) {
  // Compares four keys at once. A key that matches becomes zero, and only a zero borrows.
  constexpr std::uint64_t ones = 0x0001'0001'0001'0001;
  std::uint64_t borrows = 0;
  for (std::size_t at = offsetof(DirectoryRow, keys); at < sizeof(DirectoryRow); at += 8) {
    const std::uint64_t keys = read_unaligned<std::uint64_t>(row + at) ^ (wanted * ones);
    borrows |= (keys - ones) & ~keys;
  }
  return (borrows & (ones << 15)) != 0;
}

DirectoryRow row_for(TextId blob, std::string_view segment) {
  DirectoryRow row{.blob = blob};
  BodyReader reader(segment);
  std::size_t count = 0;
  for (Entry entry; reader.read(entry);) {
    row.keys.at(count++) = static_cast<NameKey>(entry.name);
  }
  std::ranges::fill(std::span(row.keys).subspan(count), row.keys.front());
  return row;
}

}  // namespace

std::vector<TextId> segments_of(const TextTable& texts, const SegmentedBody& body) {
  std::vector<TextId> segments;
  for (TextId piece = body.directory; piece != no_text;) {
    const std::string_view rows = texts.read_piece(piece);
    for (std::size_t at = 0; at < rows.size(); at += sizeof(DirectoryRow)) {
      segments.push_back(read_unaligned<DirectoryRow>(&rows[at]).blob);
    }
  }
  return segments;
}

TextId SegmentSearch::next() {
  while (!rows_.empty() || next_piece_ != no_text) {
    const std::string_view rows = rows_.empty() ? texts_.read_piece(next_piece_) : rows_;
    for (std::size_t at = 0; at < rows.size(); at += sizeof(DirectoryRow)) {
      if (row_has(&rows[at], static_cast<NameKey>(name_))) {
        rows_ = rows.substr(at + sizeof(DirectoryRow));
        return read_unaligned<DirectoryRow>(&rows[at]).blob;
      }
    }
    rows_ = {};
  }
  return no_text;
}

std::uint64_t cost_of_segments(const TextTable& texts, std::span<const Body> segments) {
  std::uint64_t cost = texts.cost_of(segments.size() * sizeof(DirectoryRow));
  for (const Body& segment : segments) {
    cost += texts.cost_of(segment.bytes.size()) + cost_of_blobs(texts, segment);
  }
  return cost;
}

std::uint64_t cost_with_replacements(const TextTable& texts, const SegmentedBody& stored,
                                     std::span<const Body> segments) {
  std::uint64_t cost = stored.cost;
  for (const Body& segment : segments) {
    cost += texts.cost_of(segment.bytes.size());
    cost -= texts.cost_of(texts.length_of_blob(segment.replaces));
  }
  return cost;
}

SegmentedBody add_segments(TextTable& texts, const Contents& contents) {
  std::string directory(contents.parts.size() * sizeof(DirectoryRow), '\0');
  char* out = directory.data();
  for (const Body& segment : contents.parts) {
    out = write_unaligned(out, row_for(texts.add_blob(segment.bytes), segment.bytes));
  }
  return {.directory = texts.add_blob(directory),
          .cost = static_cast<std::uint32_t>(cost_of_segments(texts, contents.parts)),
          .readings = static_cast<std::uint16_t>(contents.readings),
          .notes = static_cast<std::uint16_t>(contents.notes)};
}

void replace_segments(TextTable& texts, SegmentedBody& stored, std::span<const Body> segments) {
  stored.cost = static_cast<std::uint32_t>(cost_with_replacements(texts, stored, segments));
  for (const Body& segment : segments) {
    texts.replace_blob(segment.replaces, segment.bytes);
  }
}

void release_segments(TextTable& texts, const SegmentedBody& stored) {
  for (const TextId segment : segments_of(texts, stored)) {
    texts.release_blob(segment);
  }
  texts.release_blob(stored.directory);
}

}  // namespace edgestate::live
