#pragma once

#include <optional>
#include <string>

#include "gateway/mqtt/link_options.hpp"

namespace edgestate {

// Each gives the cause and the fix, in one line that holds no secret.

/// The broker answered with this code in its CONNACK.
std::string explain_refusal(int code, const LinkOptions& options);

/// The connection was not made, or ended before the broker answered. Paho has the same few words
/// for an unknown host, a closed port and every TLS fault, so this connects once more to find out
/// which it was, if any. It blocks for a few seconds at most, besides looking up the host.
std::optional<std::string> diagnose_transport(const LinkOptions& options);

/// The transport works, but nothing answers in MQTT.
std::string explain_silence(const LinkOptions& options);

/// The broker answers other clients, but closes this one's connection.
std::string explain_hang_up(const LinkOptions& options);

}  // namespace edgestate
