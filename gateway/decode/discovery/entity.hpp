#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "storage/live/description.hpp"

namespace edgestate::decode::discovery {

/// What is made of a template's output. Snapshots keep these numbers, and those of the next enum.
enum class Form : std::uint8_t {
  value,
  /// A value that has a unit.
  number,
  text,
  on_off,
  cover,
  lock,
  tracker,
  light_object,
  vacuum_object,
  attributes,
  availability,
};

enum class AvailabilityMode : std::uint8_t { latest, all, any };

/// The states of a cover, a lock or a tracker, in the order of `Input::words`.
std::span<const std::string_view> states_of(Form form);

/// A topic that an entity reads, for a field or for its availability.
struct Input {
  Form form = Form::value;
  /// What follows the entity's name in the field's, with its dot.
  std::string part;
  std::string topic;
  /// Empty for none.
  std::string template_text;
  std::string unit;
  /// In lower case: the words for true and false, or those for `states_of(form)`.
  std::vector<std::string> words;

  friend bool operator==(const Input&, const Input&) = default;
};

/// Where an entity was announced.
struct Address {
  /// For a member of a device config, that config's topic; otherwise empty.
  std::string device_topic;
  std::string component;
  std::string node;
  std::string object;

  /// Without the base and the last level.
  std::string config_topic() const;

  friend auto operator<=>(const Address&, const Address&) = default;
};

/// All that is kept of an entity's config.
struct Entity {
  Address address;
  std::string unique_id;
  DeviceInfo info;
  /// Where the configs of a device differ in `info`, the highest of these wins.
  std::uint32_t recency = 0;
  /// In seconds; 0 for none.
  std::uint32_t expire_after = 0;
  std::uint32_t off_delay = 0;
  AvailabilityMode availability_mode = AvailabilityMode::latest;
  bool is_battery = false;
  /// A config on another topic may take it over.
  bool is_migrating = false;
  std::vector<Input> inputs;

  friend bool operator==(const Entity&, const Entity&) = default;
};

/// The entities of one device, in the order of their addresses.
using Entities = std::vector<Entity>;

/// The name of each entity's field.
std::vector<std::string> field_names(const Entities& entities);
DeviceInfo merged_info(const Entities& entities);

/// As a note for the store, and back. Reading stops at anything that is not well formed.
std::string pack(Entities entities);
Entities unpack(std::string_view note);

}  // namespace edgestate::decode::discovery
