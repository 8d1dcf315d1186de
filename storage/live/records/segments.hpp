#pragma once

// A body that does not fit its cell is cut into segments, each a short body in a blob of its own.
// An update then rewrites only the segments that hold its fields, however many the device has.

#include <cstdint>
#include <span>
#include <vector>

#include "storage/live/records/body.hpp"

namespace edgestate::live {

inline constexpr std::size_t entries_in_segment = 16;

/// What the cell holds in place of such a body.
struct SegmentedBody {
  /// A blob that lists the segments, in order.
  TextId directory = no_text;
  /// The cost of the directory, the segments and their values' blobs.
  std::uint32_t cost = 0;
  std::uint16_t readings = 0;
  std::uint16_t notes = 0;
};

/// The segments' blobs, in order.
std::vector<TextId> segments_of(const TextTable& texts, const SegmentedBody& body);

/// Finds the segments that may hold a name. Valid until the text table changes.
class SegmentSearch {
 public:
  SegmentSearch(const TextTable& texts, const SegmentedBody& body, TextId name)
      : texts_(texts), name_(name), next_piece_(body.directory) {}

  /// The next such segment's blob, or `no_text`.
  TextId next();

 private:
  const TextTable& texts_;
  TextId name_;
  TextId next_piece_;
  /// What is left of the directory's present piece.
  std::string_view rows_;
};

/// What it costs to hold these segments, with their directory and their values' blobs.
std::uint64_t cost_of_segments(const TextTable& texts, std::span<const Body> segments);
/// What the stored body would cost if each of these segments took the place of its `replaces`.
std::uint64_t cost_with_replacements(const TextTable& texts, const SegmentedBody& stored,
                                     std::span<const Body> segments);

SegmentedBody add_segments(TextTable& texts, const Contents& contents);
/// Each segment must have the same names and blobs as the one that it replaces.
void replace_segments(TextTable& texts, SegmentedBody& stored, std::span<const Body> segments);
/// The caller releases the names and blobs that the entries refer to.
void release_segments(TextTable& texts, const SegmentedBody& stored);

}  // namespace edgestate::live
