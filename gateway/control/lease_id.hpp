#pragma once

#include <string>
#include <string_view>

namespace edgestate::control {

/// 128 random bits in hex. Knowing it is what makes a client the holder.
std::string new_lease_id();

/// SHA-256 in hex. The gateway keeps only this.
std::string hash_of_lease_id(std::string_view id);

}  // namespace edgestate::control
