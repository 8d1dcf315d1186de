#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/core/json_writer.hpp"
#include "gateway/history/archive.hpp"

namespace edgestate::history {

using Quarters = std::chrono::duration<std::int64_t, std::ratio<900>>;
inline constexpr Duration bucket_length = Quarters{1};

/// What one field read in a quarter of an hour.
struct Bucket {
  double min = 0;
  double mean = 0;
  double max = 0;
  /// 0 if no reading came, and the bucket repeats one from before that was still fresh.
  std::uint64_t count = 0;

  static Bucket of(double value, std::uint64_t count) { return {value, value, value, count}; }

  void merge(const Bucket& other);
  /// Writes the bucket as a member of a saved entry. A partial quarter also keeps its count and its
  /// exact mean, so that it can be merged with the other parts.
  void write(JsonWriter& json, std::string_view field, bool whole_quarter) const;
};

/// A whole number becomes an integer, which JSON spells without an exponent.
Value plain_number(double number);

struct BucketList {
  /// By the shown date of their start.
  std::map<WallTime, Bucket> buckets;
  /// Why the file could not be read.
  std::optional<std::string> failure;

  void add(WallTime start, const Bucket& bucket);
};

struct BucketQuery {
  std::string device;
  std::string field;
  /// Shown dates. The buckets that overlap this time are wanted.
  WallTime since;
  WallTime until;
};

/// Adds the saved buckets to `unsaved`. `done` is called later.
void read_buckets(const Archive& archive, BucketQuery query, BucketList unsaved,
                  std::function<void(BucketList)> done);

}  // namespace edgestate::history
