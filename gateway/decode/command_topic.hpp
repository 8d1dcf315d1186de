#pragma once

#include <string>

namespace edgestate {

/// Where a device takes the values that are wanted of it, as a JSON object.
struct CommandTopic {
  std::string topic;
  /// Whether the topic holds all that is outstanding, retained, as the native `delta` does.
  /// Otherwise a message is a command, which the device acts on once.
  bool retained = false;

  friend bool operator==(const CommandTopic&, const CommandTopic&) = default;
};

}  // namespace edgestate
