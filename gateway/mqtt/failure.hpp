#pragma once

#include <string>

#include "gateway/mqtt/link_options.hpp"

namespace edgestate {

// Each gives the cause and the fix, in one line that holds no secret.

/// The broker answered with this code in its CONNACK.
std::string explain_refusal(int code, const LinkOptions& options);

/// The connection was not made, or ended before the broker answered. Paho has the same few words
/// for an unknown host, a closed port and every TLS fault, so this connects once more to find out
/// which it was. It blocks for a few seconds at most, besides looking up the host.
std::string diagnose_connection(const LinkOptions& options);

}  // namespace edgestate
