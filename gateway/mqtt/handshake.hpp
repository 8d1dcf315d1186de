#pragma once

#include <memory>
#include <string>

#include "gateway/mqtt/session.hpp"

namespace edgestate {

/// A client id that no other client has.
std::string make_up_client_id();

/// Connects, and asks for less each time that the broker cannot do it: MQTT 3.1.1, a lower QoS, a
/// last will that is not retained. Throws `SessionError`.
std::unique_ptr<Session> open_session(const LinkOptions& options, Receiver& receiver,
                                      SessionOwner& owner);

}  // namespace edgestate
