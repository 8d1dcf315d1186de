#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gateway/history/bucket.hpp"
#include "storage/live/device_view.hpp"

namespace edgestate::history {

/// Gathers numeric readings into buckets, and saves each when its quarter of an hour is over.
///
/// Fields are followed as they appear, up to a limit, and until they have been stale for a quarter.
/// Some more room is kept for fields that a client asks for. Once the limit is reached, a message
/// from a device that is not followed costs one look-up.
class OpenBuckets {
 public:
  /// So that one device with thousands of fields does not take all the room.
  static constexpr std::size_t unasked_fields_of_device = 64;

  OpenBuckets(Archive& archive, std::size_t most_fields, BootTime now);

  /// Takes the device's new readings, if any, and notes which of its fields are fresh.
  void update(const DeviceView& device, std::span<const FieldChange> fields = {});
  void remove(const DeviceView& device);
  void rename(std::string_view from, std::string_view to);

  /// Starts to follow a numeric field. Returns false if there is no room.
  bool follow(const DeviceView& device, std::string_view field);
  BucketList unsaved(std::string_view device, std::string_view field, BootTime now);

  /// Saves a slice of the buckets whose time is over, and returns whether more are due.
  bool step(BootTime now);
  /// Saves every bucket, the unfinished ones too.
  void finish(BootTime now);
  /// Resumes after `finish`, when setting the clock has moved the boundaries of the quarters.
  void restart(BootTime now);
  /// The start of the quarter that `at` is in.
  BootTime quarter_of(BootTime at) const;

 private:
  struct Field {
    double value = 0;
    /// The time from here to `fresh_until` has yet to get its buckets.
    BootTime covered_until;
    BootTime fresh_until = BootTime::min();
    /// By their start. More than one only where readings come late.
    std::map<BootTime, Bucket> buckets;
  };
  using Fields = std::map<std::string, Field, std::less<>>;

  struct IdHash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };

  bool has_room(const Fields& fields, bool asked) const;
  Field* find_or_add(Fields& fields, std::string_view name, bool asked);
  void take(Fields& fields, const FieldChange& change, BootTime now);
  void note_freshness(Field& field, const Reading& reading, double value, BootTime now);
  void add(Field& field, BootTime start, const Bucket& bucket);
  void cover(Field& field, BootTime until);
  void end(Field& field, BootTime now);
  void begin_pass(BootTime now);
  void save(const std::string& id, BootTime before, BootTime now);
  void save_quarter(const std::string& id, Fields& fields, BootTime start, BootTime now);

  Archive& archive_;
  std::size_t most_fields_;
  BootTime started_;
  std::unordered_map<std::string, Fields, IdHash, std::equal_to<>> devices_;
  std::size_t field_count_ = 0;
  std::size_t bucket_count_ = 0;

  /// The devices that the present pass has yet to save, and when it began.
  std::vector<std::string> to_save_;
  BootTime pass_began_;
  /// The quarters before this were saved by an earlier pass, so what comes for them is late.
  BootTime saved_until_;
};

}  // namespace edgestate::history
