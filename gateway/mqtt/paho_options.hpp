#pragma once

#include <mqtt/async_client.h>

#include "gateway/mqtt/link_options.hpp"
#include "gateway/mqtt/session.hpp"

namespace edgestate {

/// How many messages may be on their way. A small window stalls on TCP's delayed acknowledgements.
inline constexpr int widest_window = 512;
/// With less, Mosquitto cuts a QoS 1 replay short after about a thousand messages.
inline constexpr int receive_maximum = 65535;

mqtt::create_options client_options(const Terms& terms);

/// Fills the caller's object, because a copied or moved one still points at the original's
/// properties.
void fill_connect_options(mqtt::connect_options& connect, const LinkOptions& options,
                          const Terms& terms);

}  // namespace edgestate
