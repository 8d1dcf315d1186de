#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "storage/live/time.hpp"

namespace edgestate {

namespace limits {
inline constexpr std::size_t name_bytes = 255;  // of an id, a field name or a note's key
inline constexpr std::size_t value_bytes = std::size_t{64} << 10;
inline constexpr std::size_t note_bytes = std::size_t{1} << 20;
inline constexpr std::size_t fields = 4096;  // on one device; as many notes again
inline constexpr std::size_t groups = 1024;
inline constexpr std::uint64_t least_memory = std::uint64_t{512} << 10;
inline constexpr std::uint64_t most_memory = std::uint64_t{sizeof(void*) < 8 ? 2U : 16U} << 30;
}  // namespace limits

/// How long a reading stays fresh, or a device online.
class Ttl {
 public:
  constexpr explicit Ttl(Duration length) : length_(length) {}

  /// For what is reported only on change: fresh exactly while the device is online.
  static constexpr Ttl while_online() { return Ttl{Duration{-1}}; }

  constexpr bool is_while_online() const { return length_ < Duration::zero(); }
  constexpr Duration length() const { return length_; }

  friend constexpr bool operator==(const Ttl&, const Ttl&) = default;

 private:
  Duration length_;
};

struct FieldTtl {
  std::string pattern;
  Ttl ttl;
};

/// What to do with a replayed reading that has no time of its own.
enum class RetainedPolicy : std::uint8_t { stale, fresh, ignore };

enum class EvictionPolicy : std::uint8_t { lru, lfu, none };

/// A group's settings. What is left out comes from the group named "default", then from
/// `StoreSettings::source_defaults`, then from the built-in values.
struct GroupOptions {
  std::optional<Ttl> ttl;
  std::optional<Duration> keep_stale;
  std::optional<RetainedPolicy> retained;
  std::optional<bool> pinned;
  std::optional<bool> ignore_offline;
  std::optional<std::uint64_t> max_memory;
  /// The group's cap as a fraction of the store's, where `max_memory` is not given.
  std::optional<double> memory_share;
  /// Inherited pattern by pattern. Within one list, exact names come first, then longer patterns.
  std::vector<FieldTtl> field_ttl;
};

struct GroupRule {
  std::string name;
  /// Id globs; none means "<name>/*".
  std::vector<std::string> match;
  /// Ids that are listed as missing while absent, and never evicted. They match too.
  std::vector<std::string> expect;
  GroupOptions options;
};

struct StoreSettings {
  std::uint64_t max_memory = std::uint64_t{64} << 20;
  EvictionPolicy eviction = EvictionPolicy::lru;
  unsigned samples = 5;
  /// The first that matches an id takes it; other ids go to a group named after their first
  /// segment.
  std::vector<GroupRule> groups;
  /// By the first segment of an id. At most 255.
  std::map<std::string, GroupOptions, std::less<>> source_defaults;
};

}  // namespace edgestate
