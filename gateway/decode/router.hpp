#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/decode/command_topic.hpp"
#include "gateway/decode/entity_trace.hpp"
#include "gateway/decode/environment.hpp"
#include "gateway/decode/source_config.hpp"
#include "gateway/decode/subscriber.hpp"
#include "gateway/decode/verdict.hpp"

namespace edgestate {

struct SourceStats {
  std::string name;
  /// Empty for a custom source.
  std::string preset;
  std::vector<std::string> filters;
  std::uint64_t messages = 0;
  /// Something the user could do to get more from this source; usually empty.
  std::string advice;
};

namespace decode {

/// What a router made of a message. Its text lasts until the next message.
struct Routed {
  Verdict verdict;
  /// The source that took it and the filter that matched; empty if none did.
  std::string_view source;
  std::string_view filter;
  bool distrusted_time = false;
  std::uint32_t late_readings = 0;
};

/// Gives each message to the one source that takes its topic, and to the discovered entities that
/// read it.
class Router {
 public:
  /// `environment` must outlive it. Sources that `previous` has too go on with its counts.
  Router(const SourcesConfig& config, const Environment& environment,
         const Router* previous = nullptr);
  ~Router();
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;

  /// Lets discovery subscribe to the topics that it knows and learns.
  void connect(Subscriber& subscriber, BootTime now);
  /// Adds to `traces` what each discovered entity makes of a message.
  void trace_entities(std::vector<EntityTrace>& traces);
  /// Says that an id has become a device, which discovery may have a description of.
  void notice_device(std::string_view id);

  Routed take(const Message& message);
  /// Gives each source its `Decoder::step`.
  void step(BootTime now);
  bool is_busy() const;
  /// Applies a JSON object as the native preset's state topic does, and creates the device.
  Verdict patch(std::string_view id, std::string_view body, BootTime now);

  /// None if no source can send to a device of this id, which need not exist.
  std::optional<CommandTopic> command_topic(std::string_view id) const;

  std::vector<SourceStats> stats() const;

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace decode
}  // namespace edgestate
