#pragma once

#include <chrono>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/decode/discovery/configs_id.hpp"
#include "gateway/decode/discovery/rule.hpp"
#include "gateway/decode/discovery/topics.hpp"
#include "storage/live/evidence.hpp"

namespace edgestate::decode::discovery {

/// For a device or entity whose config says nothing of how long its readings hold.
inline constexpr Ttl usual_ttl = Ttl::learned(std::chrono::hours{25});

inline constexpr std::uint16_t no_condition = std::numeric_limits<std::uint16_t>::max();

/// Reads one field, or one object of them, from a topic.
struct Reader {
  Topic* topic = nullptr;
  std::shared_ptr<const Rule> rule;
  /// Its field's name, in `Device::names`.
  std::uint32_t name_start = 0;
  std::uint16_t name_length = 0;
  /// Its entity's availability, in `Device::conditions`.
  std::uint16_t condition = no_condition;
  CompactTtl ttl;
  /// Shorter for a sensor with an `off_delay`.
  CompactTtl ttl_of_true;

  CompactTtl ttl_of(const Value& value) const { return value == Value{true} ? ttl_of_true : ttl; }
  bool reads_object() const { return rule->form >= Form::light_object; }
};

enum class Word : std::uint8_t { none, available, unavailable };

/// What an availability topic has said.
struct Said {
  Word word = Word::none;
  /// Rises with each word on any topic, to tell the latest. 0 if unknown, as for a first replay.
  std::uint64_t order = 0;
  /// The broker connection that it came on, counted from 1; 0 if that was before a restart.
  std::uint64_t connection = 0;
};

/// Reads availability from a topic.
struct Signal {
  /// Whether the topic gives this device's availability alone, as a last will does.
  bool is_own() const { return !topic->is_bridge() && !shares_state_topic; }

  Topic* topic = nullptr;
  std::shared_ptr<const Rule> rule;
  bool shares_state_topic = false;
  Said said;
  /// What the topic's last message gave, even if that was too old to count.
  Word in_message = Word::none;
};

/// The availability of one or more entities.
struct Condition {
  AvailabilityMode mode = AvailabilityMode::latest;
  /// In `Device::signals`.
  std::vector<std::uint32_t> signals;
  bool is_unavailable = false;
};

/// A device's entities in the form that reading messages needs. The configs are in the store.
struct Device {
  std::string_view name_of(const Reader& reader) const {
    return {names.data() + reader.name_start, reader.name_length};
  }
  bool is_unavailable(const Reader& reader) const {
    return reader.condition != no_condition && conditions[reader.condition].is_unavailable;
  }
  std::span<const Reader> readers_on(const Topic& topic) const;
  /// Each once, in no particular order.
  std::vector<Topic*> topics() const;
  bool watches(const Topic& topic) const;
  Traits traits() const;

  std::string id;
  /// Its source's index in the plan.
  std::size_t source = 0;
  /// The id of that source's `bridge_topic`, if it has one.
  std::string_view source_bridge;
  /// Those of one topic are together.
  std::vector<Reader> readers;
  /// In the order of the configs.
  std::vector<Signal> signals;
  std::vector<Condition> conditions;
  std::string names;
  /// The longest `expire_after`, if each entity has one.
  CompactTtl timeout;
  /// Whether anything says that it reports regularly.
  bool should_report = false;
  /// The ids under which other sources already store this device. If there are any, it reads
  /// nothing.
  std::vector<std::string> owners;
  /// Its topics that only look like ESPHome's, which the `esphome` preset must leave alone.
  std::vector<std::string> look_alikes;
  /// Its config topics whose templates are not supported, each with the cause.
  std::vector<std::string> unsupported;
};

/// Fills in a device that has only its id and source. It adds the device's topics to `topics`, but
/// leaves `Topic::devices` to the caller.
void compile(Device& device, const Entities& entities, bool with_attributes, RulePool& rules,
             TopicIndex& topics);

}  // namespace edgestate::decode::discovery
