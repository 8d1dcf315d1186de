#pragma once

#include <cstdint>
#include <string>

#include "storage/live/time.hpp"

namespace edgestate {

struct MirrorStatus {
  /// To the server, or to every master of a cluster.
  bool connected = false;
  /// Whether the server has everything but the backlog. False until a full copy has finished.
  bool synced = false;
  /// The age of the oldest change that is not confirmed, or else the time since it was `synced`.
  Duration lag{};
  /// Devices that wait to be written.
  std::uint64_t backlog = 0;
  /// Writes and deletions of a device that the server has confirmed.
  std::uint64_t writes = 0;
  /// Full copies begun.
  std::uint64_t resyncs = 0;
  /// Whether every server that is connected expires single fields.
  bool field_ttls = false;
  /// Printable. Empty if nothing is wrong.
  std::string error;
};

}  // namespace edgestate
