#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "gateway/mirror/job.hpp"

namespace edgestate::mirror {

/// How a server can be told when readings expire.
enum class Dialect : std::uint8_t {
  /// For the whole key only.
  key_ttl,
  /// For each field, with HPEXPIREAT: Redis 7.4.
  field_ttl,
  /// Also in one command with the values, HSETEX: Redis 8 and Valkey 9.
  set_with_ttl,
};

/// How the last reply to a write shows that the hash on the server was not what the write assumed.
enum class Check : std::uint8_t {
  none,
  /// It is the hash's length, to compare with `Write::length`.
  length,
  /// It is 0 if the key or the field was not there.
  found,
  /// It says of each field whether it was there.
  fields_found,
};

/// What was sent for one write.
struct Encoded {
  std::size_t replies = 0;
  Check check = Check::none;
};

/// Appends the commands of one write, in a transaction if there are several: a value must never be
/// on the server without its deadline.
///
/// Deadlines are dates on the server's clock, which is `clock_offset` ahead of the boot clock. A
/// TTL would start only when the command arrived, however long it had been held up.
Encoded encode_write(std::string& out, std::string_view key, const Write& write, Dialect dialect,
                     Duration clock_offset);

}  // namespace edgestate::mirror
