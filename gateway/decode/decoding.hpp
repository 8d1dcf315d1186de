#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/decode/environment.hpp"
#include "gateway/decode/fields.hpp"
#include "gateway/decode/payload.hpp"
#include "gateway/decode/selection.hpp"
#include "gateway/decode/topic.hpp"
#include "gateway/decode/verdict.hpp"

namespace edgestate::decode {

/// What the router found out from a message's topic.
struct Routing {
  /// The first segment of the source's ids; empty if the topic gives it.
  std::string_view source;
  const Selection* selection = nullptr;
  /// The source's base topic with its last slash; empty if the topic is not under one.
  std::string_view base;
  /// The levels after that.
  Levels levels;
  /// Which of the source's filters matched.
  std::size_t filter = 0;
  /// The id of the source's `bridge_topic`; empty if it has none.
  std::string_view bridge;
};

/// One message on its way through a decoder, which names the device, adds fields and submits.
/// One object serves every message, so that its buffers are reused.
class Decoding {
 public:
  explicit Decoding(const Environment& environment) : environment_(environment) {}

  void begin(const Message& message, const Routing& routing);
  /// Goes on to another payload of the same source, such as one that had to wait for this message.
  void begin_another(const Message& message);
  /// Goes on to another device's part of the same payload.
  void begin_part();
  void end();

  const Environment& environment() const { return environment_; }
  const Routing& routing() const { return routing_; }
  Levels levels() const { return routing_.levels; }
  bool replayed() const { return replayed_; }
  BootTime arrived() const { return arrived_; }
  const AvailabilityWords& words() const { return routing_.selection->words(); }
  Payload& payload() { return payload_; }
  Fields& fields() { return fields_; }

  /// Adds a segment to the device's id, which starts as the source's name. `fold` may change the
  /// case of its letters.
  void extend_id(std::string_view segment, char (*fold)(char) = nullptr);
  std::string_view id() const { return id_; }
  /// The id of another device of this source.
  std::string_view id_of(std::string_view name);
  /// The id of a bridge that is not itself a device: "<source>//<name>", which no device's id can
  /// be.
  std::string_view bridge_id(std::string_view name);
  /// A device or placeholder, valid until the next update.
  std::optional<DeviceView> find(std::string_view id) const;
  /// Empty if there is none.
  std::string note_of(std::string_view id, std::string_view key) const;
  /// The ids of the devices and placeholders that start with `parent` and a slash.
  std::vector<std::string> ids_under(std::string_view parent) const;

  /// What this source has said the device is. `submit` stores the changes made to it.
  Description& description();

  /// The levels joined with dots.
  std::string_view field_name(Levels levels);
  /// Adds the payload as the value of one field. An empty one deletes it.
  void add_payload(std::string_view field, bool damaged_objects_are_text = false);

  /// A payload time as the store takes it. None, and counted, if it cannot be believed.
  std::optional<Moment> trust(WallTime at);
  /// The same, for a time that counts from arrival.
  std::optional<Moment> trust_offset(Duration offset);
  /// The same, for RFC 3339 text or a Unix time in any unit. Absence and null give none.
  std::optional<Moment> trust(Json time);
  /// The same, only for a date and time with a zone. Anything else is no time, and is not counted.
  std::optional<Moment> trust_date_time(Json time);
  /// Counts the message as one whose time could not be used.
  std::nullopt_t distrust();
  bool distrusted_time() const { return distrusted_time_; }

  /// Gives the store `observation`, with the device's id, fields and marks filled in. It leaves out
  /// what the source's include and exclude lists do not take.
  Verdict submit(Observation observation = {});
  /// As `submit`, with the evidence of an availability word. `Evidence::none` ignores the message.
  Verdict submit_availability(Evidence word, Observation observation = {});
  /// As `submit_availability`, for a device that others may sit behind. The store is told even if
  /// the source's lists leave the device out.
  Verdict submit_hub_availability(Evidence word, Observation observation = {});
  /// Adds the payload as `add_payload` does, and submits. An empty one is no sign of life, as it
  /// mostly comes from someone clearing a dead device's retained topics.
  Verdict submit_value(std::string_view field);
  Verdict submit_bridge_availability(std::string_view bridge, Evidence word);
  /// Submits for a device behind `bridge`. A live message also brings an offline bridge back
  /// online.
  Verdict submit_through(std::string_view bridge, Observation observation = {});
  /// Shows the store an observation that names its own device, whatever the source's lists say.
  Verdict apply(Observation observation);
  /// How many of the message's readings the store dropped because their time was too old.
  std::uint32_t late_readings() const { return late_readings_; }
  bool takes_device() const { return routing_.selection->takes_device(id_); }

 private:
  const Environment& environment_;
  Routing routing_;
  bool replayed_ = false;
  BootTime arrived_;
  Duration waited_{};
  bool distrusted_time_ = false;
  std::uint32_t late_readings_ = 0;
  std::string id_;
  Payload payload_{environment_.store, id_};
  Fields fields_;
  std::optional<Description> description_;
  std::string scratch_;
};

}  // namespace edgestate::decode
