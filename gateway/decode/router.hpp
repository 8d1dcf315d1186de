#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/decode/command_topic.hpp"
#include "gateway/decode/environment.hpp"
#include "gateway/decode/source_config.hpp"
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

struct Route;

/// What a router made of a message. Its text lasts as long as the router.
struct Routed {
  Verdict verdict;
  /// The source that took it and the filter that matched; empty if none did.
  std::string_view source;
  std::string_view filter;
  bool distrusted_time = false;
  std::uint32_t late_readings = 0;
};

/// Gives each message to the one source that takes its topic.
class Router {
 public:
  /// `environment` must outlive it. Sources that `previous` has too go on with its counts.
  Router(const SourcesConfig& config, const Environment& environment,
         const Router* previous = nullptr);
  ~Router();
  Router(const Router&) = delete;
  Router& operator=(const Router&) = delete;

  Routed take(const Message& message);
  /// Gives each source its `Decoder::step`.
  void step(BootTime now);
  /// Applies a JSON object as the native preset's state topic does, and creates the device.
  Verdict patch(std::string_view id, std::string_view body, BootTime now);

  /// None if no source can send to a device of this id, which need not exist.
  std::optional<CommandTopic> command_topic(std::string_view id) const;

  std::vector<SourceStats> stats() const;

 private:
  Routed take_by(const Route& route, const Message& message);

  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace decode
}  // namespace edgestate
