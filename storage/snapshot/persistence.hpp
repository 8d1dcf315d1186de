#pragma once

#include <string_view>

#include "storage/snapshot/records.hpp"
#include "storage/snapshot/streams.hpp"

namespace edgestate {

/// What is kept on disk beside the devices. `Snapshotter::persistence` gives the real one, once
/// the file has been restored, and `MemoryPersistence` one with no file.
class Persistence {
 public:
  virtual ~Persistence() = default;

  /// `kind` is a fixed word, such as "registry". The reference lasts as long as this object.
  virtual Records& records(std::string_view kind) = 0;
  virtual Streams& streams() = 0;
  /// Makes the next `Records::save` also write this device, or its removal.
  virtual void include_device(std::string_view id) = 0;
};

}  // namespace edgestate
