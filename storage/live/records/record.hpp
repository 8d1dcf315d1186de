#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "storage/live/device_view.hpp"
#include "storage/live/memory/cell_heap.hpp"
#include "storage/live/records/text_table.hpp"

namespace edgestate::live {

/// Milliseconds in 48 bits: 4,000 years either way.
class PackedTime {
 public:
  PackedTime() = default;
  explicit PackedTime(Duration time)
      : parts_{static_cast<std::uint16_t>(time.count()),
               static_cast<std::uint16_t>(time.count() >> 16),
               static_cast<std::uint16_t>(time.count() >> 32)} {}
  explicit PackedTime(BootTime time) : PackedTime(time.time_since_epoch()) {}

  Duration duration() const {
    const std::int64_t high = static_cast<std::int16_t>(parts_[2]);
    return Duration{high << 32 | std::int64_t{parts_[1]} << 16 | parts_[0]};
  }
  BootTime boot_time() const { return BootTime{duration()}; }

 private:
  std::array<std::uint16_t, 3> parts_{};
};

/// What decides a device's status, and what has been made of it.
struct Life {
  /// The name of its bridge, made by `bridge_name`.
  TextId bridge = no_text;
  PackedTime heard_time;
  /// When it was created, went offline, or was last vouched for or stopped being so.
  PackedTime word_at;

  bool was_heard : 1 = false;
  Moment::Kind heard_kind : 2 = Moment::Kind::unknown;
  OfflineMark offline : 2 = OfflineMark::none;
  /// A message has shown it to be online, which holds for `while_online` until the broker is lost.
  bool vouched : 1 = false;
  bool placeholder : 1 = true;
  bool held : 1 = false;

  bool dirty : 1 = false;
  /// The status that its group counts it under, and the one that listeners were last told.
  Status counted : 2 = Status::silent;
  Status announced : 2 = Status::silent;

  std::optional<Moment> heard() const {
    if (!was_heard) {
      return std::nullopt;
    }
    return Moment{heard_kind, heard_time.duration()};
  }

  void set_heard(Moment moment) {
    was_heard = true;
    heard_kind = moment.kind();
    heard_time = PackedTime{moment.since_epoch()};
  }
};

using GroupId = std::uint16_t;

/// The fixed start of a device's cell. The id follows it, and then the body.
struct Record {
  Ref next_in_bucket = no_ref;
  std::uint32_t queue_position = 0;
  std::uint32_t saved_in = 0;
  /// See `UseClock`.
  std::uint32_t use_stamp : 24 = 0;
  /// Which of its group's policies holds for it.
  std::uint32_t source : 8 = 0;
  Life life;

  GroupId group : 13 = 0;
  bool pinned : 1 = false;
  bool has_blobs : 1 = false;
  /// The body did not fit the cell, which holds a reference to a blob instead.
  bool body_in_blob : 1 = false;
  std::uint16_t body_size = 0;
  std::uint8_t id_size = 0;
  SizeClass size_class = 0;

  std::string_view id() const { return {reinterpret_cast<const char*>(this + 1), id_size}; }
  std::string_view inline_body() const { return {id().data() + id_size, body_size}; }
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
