#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/live/device_view.hpp"
#include "storage/live/memory/cell_heap.hpp"
#include "storage/live/presence/presence_record.hpp"
#include "storage/live/records/segments.hpp"
#include "storage/live/records/short_text.hpp"

namespace edgestate::live {

using GroupId = std::uint16_t;

/// The fixed start of a device's cell. The id follows it, and then the body.
struct Record {
  Ref next_in_bucket = no_ref;
  std::uint32_t queue_position = 0;
  std::uint32_t saved_in = 0;
  /// See `UseClock`.
  std::uint32_t use_stamp : 24 = 0;
  /// The index of the device's policy in `Group::policies`, which has one for each source.
  std::uint32_t source : 8 = 0;
  PresenceRecord presence;

  GroupId group : 13 = 0;
  bool pinned : 1 = false;
  bool has_blobs : 1 = false;
  /// The body did not fit the cell, which holds a `SegmentedBody` instead.
  bool is_segmented : 1 = false;
  std::uint16_t body_size = 0;
  std::uint8_t id_size = 0;
  SizeClass size_class = 0;

  std::string_view id() const { return {reinterpret_cast<const char*>(this + 1), id_size}; }
  std::string_view inline_body() const { return {id().data() + id_size, body_size}; }
  SegmentedBody segments() const { return read_unaligned<SegmentedBody>(inline_body().data()); }
  char* id_bytes() { return reinterpret_cast<char*>(this + 1); }
};

inline Record& record_at(const BlockPool& pool, Ref ref) {
  return *reinterpret_cast<Record*>(pool.address(ref));
}

// Notes' keys and bridges' ids share the table of field names. Their first byte, which UTF-8 never
// holds, keeps them apart.
inline std::string note_name(std::string_view key) {
  return '\xFF' + std::string(key);
}

inline std::string bridge_name(std::string_view id) {
  return '\xFE' + std::string(id);
}

inline std::string_view without_mark(std::string_view name) {
  return name.substr(1);
}

}  // namespace edgestate::live
