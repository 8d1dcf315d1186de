#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "gateway/core/message.hpp"

namespace edgestate {

/// Queues a message for the broker, and returns whether there was room.
using Publish = std::function<bool(Publication)>;

namespace alerts {

/// The text with `mark` and two hex digits in place of each byte other than a letter, digit or "-".
std::string escape_bytes(std::string_view text, char mark);

/// The name as one level of a topic, percent-encoded unless it is plainly valid there. Publishers
/// choose group names, and a broker disconnects a client that publishes to a bad topic.
std::string topic_level(std::string_view name);

}  // namespace alerts
}  // namespace edgestate
