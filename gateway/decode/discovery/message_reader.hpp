#pragma once

#include <span>
#include <vector>

#include "gateway/decode/decoding.hpp"
#include "gateway/decode/discovery/availability.hpp"
#include "gateway/decode/entity_trace.hpp"
#include "gateway/templates/renderer.hpp"

namespace edgestate::decode::discovery {

/// Gives a message to the entities that read its topic.
class MessageReader {
 public:
  /// `selections` has each source's lists, by its index in the plan.
  MessageReader(AvailabilityTracker& availability, const std::vector<const Selection*>& selections)
      : availability_(availability), selections_(selections) {}

  /// May throw `Rejection`.
  Verdict read(Decoding& message, std::span<Topic* const> topics);
  void trace_into(std::vector<EntityTrace>* traces) { traces_ = traces; }

 private:
  void read_topic(Topic& topic);
  /// Returns whether the device has said itself that it is online.
  bool read_signals(Device& device, const Topic& topic);
  void read_fields(const Device& device, const Topic& topic);
  void read_field(const Device& device, const Reader& reader);
  void read_object(const Device& device, const Reader& reader, std::string_view text);
  void submit(const Device& device);
  templates::Datum run(const Rule& rule, const Device& device, std::string_view field);

  AvailabilityTracker& availability_;
  const std::vector<const Selection*>& selections_;
  std::vector<EntityTrace>* traces_ = nullptr;
  templates::Renderer renderer_{Json::no_reading_mark};
  /// For an object that a template prints.
  JsonParser parser_;

  // Of the message in hand.
  Decoding* message_ = nullptr;
  Json json_;
  Verdict verdict_;
};

}  // namespace edgestate::decode::discovery
