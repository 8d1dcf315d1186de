#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

#include "gateway/decode/discovery/catalog.hpp"
#include "gateway/decode/discovery/message_reader.hpp"
#include "gateway/decode/discovery/recent_messages.hpp"

namespace edgestate::decode::discovery {

/// Home Assistant's MQTT discovery, as the router uses it. Config topics are routed like any other
/// source's. The topics that the configs name are read here, besides whatever source takes them.
class Discovery {
 public:
  /// It takes over the subscriber of `previous`, which may be null.
  Discovery(const SourcePlan& plan, const FilterTree& filters, const Environment& environment,
            Discovery* previous);

  /// The decoder for the configs of a source, given by its index in the plan.
  std::unique_ptr<Decoder> add_source(std::size_t source, const Selection& selection,
                                      const std::string& own_topics);
  void connect(Subscriber& subscriber, BootTime now);
  /// Restores the configs and describes new devices, without waiting for the next message.
  void step(BootTime now);
  void trace_into(std::vector<EntityTrace>* traces) { reader_.trace_into(traces); }

  /// Begins a message. Returns the index of a source whose entities read its topic, if any do.
  std::optional<std::size_t> begin(const Message& message, Levels levels);
  std::string_view matched_topic() const { return matched_.front()->name; }
  bool only_looks_like_esphome(std::string_view topic) const {
    return fleet_.only_looks_like_esphome(topic);
  }
  /// Gives the message to those entities. May throw `Rejection`.
  Verdict read(Decoding& message) { return reader_.read(message, matched_); }
  /// Keeps the message for a later config, if there is no broker to ask for it then.
  void keep(const Message& message);
  /// The topic and payload of the next kept message that a config has asked for.
  std::optional<std::pair<std::string, std::string>> next_replay() { return recent_.next_replay(); }

  /// An id has become a device. The store cannot be changed yet, so `finish` describes it.
  void notice_device(std::string_view id);
  void finish();

 private:
  void restore();

  const SourcePlan& plan_;
  StoreAccess store_;
  RecentMessages recent_;
  Subscriber* link_ = nullptr;
  Fleet fleet_;
  MessageReader reader_{fleet_.availability(), fleet_.selections()};
  std::vector<Catalog*> catalogs_;
  /// The names under which the store may have configs.
  std::set<std::string> source_names_{"discovery"};
  /// What was subscribed to under the settings before.
  std::vector<std::string> inherited_topics_;
  bool is_restored_ = false;
  std::vector<Topic*> matched_;
  std::vector<std::string> new_devices_;
};

}  // namespace edgestate::decode::discovery
