#include "storage/live/records/segments.hpp"

#include <algorithm>

#include "storage/live/records/short_text.hpp"

namespace edgestate::live {
namespace {

/// The low bits of a name's id. Two names can share them, which only costs a look at a segment.
using NameKey = std::uint16_t;

struct DirectoryRow {
  TextId blob = no_text;
  /// A segment that is not full repeats its first key.
  std::array<NameKey, entries_in_segment> keys{};

  bool has(NameKey wanted) const {
    // With no early exit, the compiler compares many keys at once.
    NameKey matches = 0;
    for (const NameKey key : keys) {
      matches |= key == wanted ? 1 : 0;
    }
    return matches != 0;
  }
};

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

DirectoryRow row_at(std::string_view directory, std::size_t segment) {
  return read_unaligned<DirectoryRow>(directory.data() + segment * sizeof(DirectoryRow));
}

}  // namespace

void Directory::load(const TextTable& texts, const SegmentedBody& body) {
  texts.read_blob(body.directory, bytes_);
}

std::size_t Directory::size() const {
  return bytes_.size() / sizeof(DirectoryRow);
}

TextId Directory::blob_of(std::size_t segment) const {
  return row_at(bytes_, segment).blob;
}

std::size_t Directory::find(TextId name, std::size_t from) const {
  const std::size_t end = size();
  while (from < end && !row_at(bytes_, from).has(static_cast<NameKey>(name))) {
    ++from;
  }
  return from;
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
  Directory directory;
  directory.load(texts, stored);
  for (std::size_t segment = 0; segment < directory.size(); ++segment) {
    texts.release_blob(directory.blob_of(segment));
  }
  texts.release_blob(stored.directory);
}

}  // namespace edgestate::live
