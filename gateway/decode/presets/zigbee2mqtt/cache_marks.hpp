#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/decode/decoding.hpp"

namespace edgestate::decode::zigbee {

/// Tells Zigbee2MQTT's cached state from a device's report. The two can be equal to the byte, so it
/// goes by what causes the bridge to send its cache: each cause marks a device's next state
/// message.
class CacheMarks {
 public:
  /// The bridge has said `online`, and will send the cache of every device.
  void mark_all(BootTime now);
  /// Makes `mark_all` last longer while the bridge is still starting, which is slow on a large
  /// network.
  void extend(BootTime now);
  /// `kind` is a cached copy or a guess.
  void mark(std::string_view name, Evidence kind, BootTime now);

  /// What the live state message of this device is, if it is marked. Uses up the mark.
  std::optional<Evidence> take(Decoding& message, std::string_view name);

 private:
  struct Marks {
    int copies = 0;
    int guesses = 0;
    BootTime until;
  };

  std::optional<BootTime> all_marked_at_;
  BootTime all_marked_until_;
  std::map<std::string, Marks, std::less<>> by_name_;
  BootTime last_mark_until_;
};

}  // namespace edgestate::decode::zigbee
