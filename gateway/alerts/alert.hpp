#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "gateway/core/json_writer.hpp"

namespace edgestate {

/// One alert, as people and receivers see it.
struct Alert {
  enum class State : std::uint8_t {
    firing,
    resolved,
    /// It ended without a recovery: its device was removed or muted, or its rule is gone.
    withdrawn,
  };

  /// The same from firing to resolved, and new the next time that it fires.
  std::string id;
  std::string rule;
  /// Empty for the gateway's own alerts.
  std::string device;
  /// The reading that breaks a limit, or the part of the gateway that fails.
  std::string field;
  /// That reading's value, as JSON. Empty if this is not a limit.
  std::string value;
  State state = State::firing;
  bool flapping = false;
  /// When the trouble began.
  WallTime since;
  /// One printable line.
  std::string text;
};

/// An alert is never changed once it is shared, so other threads may read it.
using SharedAlert = std::shared_ptr<const Alert>;

class AlertListener {
 public:
  virtual ~AlertListener() = default;

  /// The alert has fired, has ended, or has gone from flapping to lasting.
  virtual void on_alert(const SharedAlert& alert, BootTime now) = 0;
};

namespace alerts {

/// The kind of the saved records of both firing alerts and outboxes. They share a kind so that an
/// alert and its notification reach the disk together.
inline constexpr std::string_view record_kind = "alerts";

/// Writes the members of an alert's JSON object.
void write_members(JsonWriter& json, const Alert& alert);

std::string to_record(const Alert& alert);
/// Null if the text is not what `to_record` writes.
SharedAlert from_record(std::string_view record);

/// 16 hex digits that depend only on the text, on any machine.
std::string fingerprint(std::string_view text);

}  // namespace alerts
}  // namespace edgestate
