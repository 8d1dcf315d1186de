#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/decode/decoding.hpp"

namespace edgestate::decode::sparkplug {

/// On a node or device: `Environment::outages` at its last birth.
inline constexpr std::string_view outages_note = "sparkplug/outages";

/// Asks nodes to send their births again. It limits the rate, because a rebirth makes a node send
/// everything to every listener.
class Rebirths {
 public:
  /// After a restart or an outage, asks one known node at each call.
  void step(Decoding& context);
  bool has_more_to_ask() const { return !next_to_ask_.empty(); }
  /// Returns false if it is too soon to ask.
  bool ask(Decoding& message, std::string_view node);

 private:
  std::optional<BootTime> last_asked_;
  /// The count of outages for which `step` is asking, and the id after which it goes on.
  std::optional<std::uint64_t> asking_after_;
  std::string next_to_ask_;
  BootTime asking_since_;
};

}  // namespace edgestate::decode::sparkplug
