#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>

namespace edgestate {

/// What is known about a device. An empty string means unknown.
struct DeviceInfo {
  std::string name;
  std::string area;
  std::string model;
  std::string manufacturer;
  /// "mains" or "battery".
  std::string power;

  friend bool operator==(const DeviceInfo&, const DeviceInfo&) = default;
};

/// A device's name, model and units, as its source gives them. The source packs this with `pack`,
/// and stores it as a durable note on the device.
struct Description {
  /// The note keys: `own_note` for the device's own source, and `supplement_note` for another
  /// source, which only fills in what the first leaves out.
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
