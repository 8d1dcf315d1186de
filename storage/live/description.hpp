#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace edgestate {

/// Empty text is what is not known.
struct DeviceInfo {
  std::string name;
  std::string area;
  std::string model;
  std::string manufacturer;
  /// "mains" or "battery".
  std::string power;

  friend bool operator==(const DeviceInfo&, const DeviceInfo&) = default;
};

/// What a source says a device is. It gives this to the store as a durable note, made by `pack`.
struct Description {
  /// The keys of those notes: from the device's own source, and from one that only fills gaps.
  static constexpr std::string_view own_note = "about";
  static constexpr std::string_view supplement_note = "about+";

  DeviceInfo info;
  /// By field name.
  std::map<std::string, std::string, std::less<>> units;
  /// The fields that hold a battery's charge, where their names do not show it.
  std::set<std::string, std::less<>> batteries;

  /// Takes from the other what this one lacks.
  void fill_from(Description other);

  /// Each text is cut at 255 bytes.
  std::string pack() const;
  /// Reads as much of the note as is well formed.
  static Description unpack(std::string_view note);

  friend bool operator==(const Description&, const Description&) = default;
};

}  // namespace edgestate
