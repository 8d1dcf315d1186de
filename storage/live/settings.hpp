#pragma once

#include <algorithm>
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
inline constexpr std::size_t device_bytes = std::size_t{1} << 20;  // its readings and notes
inline constexpr std::size_t fields = 4096;  // on one device; as many notes again
inline constexpr std::size_t groups = 1024;
inline constexpr std::size_t bridge_depth = 4;  // of bridges behind bridges
inline constexpr std::uint64_t least_memory = std::uint64_t{512} << 10;
inline constexpr std::uint64_t most_memory = std::uint64_t{sizeof(void*) < 8 ? 2U : 16U} << 30;
}  // namespace limits

/// How long a reading stays fresh, or a device online.
class Ttl {
 public:
  constexpr explicit Ttl(Duration length) : length_(length) {}

  /// For what is reported only on change: fresh exactly while the device is online.
  static constexpr Ttl while_online() { return Ttl{Duration{-1}}; }

  /// `auto`: learned from the gaps between a device's reports, and `start` until then.
  static constexpr Ttl learned(Duration start = std::chrono::hours{26}) {
    return Ttl{start + learned_mark};
  }

  constexpr bool is_while_online() const { return length_ < Duration::zero(); }
  constexpr bool is_learned() const { return length_ / learned_mark == 1; }
  constexpr Duration length() const { return is_learned() ? length_ - learned_mark : length_; }

  friend constexpr bool operator==(const Ttl&, const Ttl&) = default;

 private:
  static constexpr Duration learned_mark{std::int64_t{1} << 60};

  Duration length_;
};

/// A TTL or none, in 26 bits, for what is kept with each device or reading. A length is rounded up
/// to whole seconds, and cut at 194 days.
class CompactTtl {
 public:
  static constexpr std::uint32_t mask = (1U << 26) - 1;

  constexpr CompactTtl() = default;
  constexpr CompactTtl(Ttl ttl) : code_(while_online_code) {
    if (!ttl.is_while_online()) {
      const auto seconds = std::chrono::ceil<std::chrono::seconds>(ttl.length()).count();
      code_ = static_cast<std::uint32_t>(std::min<std::int64_t>(seconds, mask / 4)) * 4 +
              (ttl.is_learned() ? learned_code : fixed_code);
    }
  }
  static constexpr CompactTtl from_code(std::uint32_t code) {
    CompactTtl ttl;
    ttl.code_ = code & mask;
    return ttl;
  }

  /// Four times the seconds, plus 1 if fixed or 2 if learned; 3 for `while_online`; 0 for none.
  constexpr std::uint32_t code() const { return code_; }
  constexpr explicit operator bool() const { return code_ != 0; }
  constexpr Ttl operator*() const {
    const Duration length = std::chrono::seconds{code_ / 4};
    if (code_ % 4 == while_online_code) {
      return Ttl::while_online();
    }
    return code_ % 4 == learned_code ? Ttl::learned(length) : Ttl{length};
  }

  friend constexpr bool operator==(const CompactTtl&, const CompactTtl&) = default;

 private:
  static constexpr std::uint32_t fixed_code = 1;
  static constexpr std::uint32_t learned_code = 2;
  static constexpr std::uint32_t while_online_code = 3;

  std::uint32_t code_ = 0;
};

struct FieldTtl {
  std::string pattern;
  Ttl ttl;
};

struct FieldUnit {
  std::string pattern;
  std::string unit;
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
  /// For fields whose device states no unit. The first that matches counts.
  std::vector<FieldUnit> units;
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

inline constexpr BootTime muted_forever = BootTime::max();

/// What the user says about one device. It beats what the device, its source and its group say.
struct DeviceOverride {
  std::string name;
  std::string area;
  std::optional<Ttl> ttl;
  std::optional<BootTime> muted_until;
  /// As if it were in a group's `expect`.
  bool watched = false;
  /// It is removed, and only a live reading brings it back.
  bool retired = false;

  friend bool operator==(const DeviceOverride&, const DeviceOverride&) = default;
};

}  // namespace edgestate
