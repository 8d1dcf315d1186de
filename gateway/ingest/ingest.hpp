#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/core/message.hpp"
#include "gateway/decode/router.hpp"
#include "gateway/decode/source_config.hpp"
#include "storage/clock/system_clock.hpp"
#include "storage/live/store.hpp"

namespace edgestate {

struct IngestStats {
  std::uint64_t applied = 0;
  std::uint64_t ignored = 0;
  std::uint64_t rejected = 0;
  /// Of the three above, those that were retained messages sent on subscribing.
  std::uint64_t replayed = 0;
  std::uint64_t distrusted_times = 0;
  /// Live readings that were dropped because their payload time was too old.
  std::uint64_t late_readings = 0;
  std::vector<SourceStats> sources;
};

/// The latest message with one topic and cause. Its text is printable, and cut short.
struct UnappliedMessage {
  BootTime at;
  std::string topic;
  std::string cause;
  /// Empty unless the message was rejected: other software's payloads may hold secrets.
  std::string payload;
  /// How many such messages have come since it was listed.
  std::uint64_t messages = 0;
};

struct PatchFailure {
  enum class Kind : std::uint8_t { damaged, too_large, full };

  Kind kind = Kind::damaged;
  std::string cause;
};

/// Takes messages through their decoders into the store, and keeps count of what became of them.
class Ingest {
 public:
  /// `clock` must outlive it. `publish` sends what a decoder asks for, such as a rebirth request.
  Ingest(Store& store, const SourcesConfig& sources, const ClockState& clock,
         std::function<void(Publication)> publish);
  ~Ingest();
  Ingest(const Ingest&) = delete;
  Ingest& operator=(const Ingest&) = delete;

  /// Text in the result lasts until the next `reconfigure`.
  decode::Routed take(const Message& message);
  /// Lets sources ask their devices for state. Call it at least once a second.
  void step(BootTime now);
  /// In the past while a source has more devices to ask.
  BootTime next_due() const;
  /// Applies a JSON object as a live `native` message, creating the device. It is not counted.
  std::optional<PatchFailure> patch(std::string_view id, std::string_view body, BootTime now);

  /// Where desired values go. None if no source can send to this id, which need not exist.
  std::optional<CommandTopic> command_topic(std::string_view id) const;

  /// Lets discovery subscribe to the topics that it knows and learns. Call it once the store is
  /// restored. `subscriber` must outlive all later calls.
  void connect(Subscriber& subscriber, BootTime now);
  void reconfigure(const SourcesConfig& sources);
  /// While the date is suspect, a replayed message's payload time gives it a date but no age.
  void set_awaiting_clock(bool awaiting);

  /// Shows each observation to `observer` just before the store gets it.
  void observe(std::function<void(const Observation&)> observer);
  /// Adds to `traces` what each discovered entity makes of a message, until `reconfigure`.
  void trace_entities(std::vector<EntityTrace>& traces);
  /// Tells `observer` of each device for which the broker replays a retained command.
  void observe_retained_commands(std::function<void(std::string_view id)> observer);

  IngestStats stats() const;
  /// The latest, newest first.
  std::vector<UnappliedMessage> rejects() const;
  std::vector<UnappliedMessage> ignored() const;
  std::vector<UnappliedMessage> unclaimed() const;

 private:
  class Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace edgestate
