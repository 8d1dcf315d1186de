#pragma once

#include <map>
#include <string>
#include <vector>

#include "gateway/decode/discovery/device.hpp"
#include "gateway/decode/discovery/store_access.hpp"

namespace edgestate::decode::discovery {

/// Carries readings, with their ages, over a change of configs that may rename, move or remove
/// their fields, or give them another TTL.
class HeldReadings {
 public:
  explicit HeldReadings(const StoreAccess& store) : store_(store) {}

  /// Notes what a device holds for the entities that it had.
  void collect(const std::string& id, const Entities& entities);
  /// Gives what was noted for one entity to another.
  void hand_over(const Address& from, const Address& to);
  /// Leaves the device with just the readings of the entities that it has now.
  void restore(const Device& device, const Entities& entities) const;

 private:
  struct Held {
    std::string device;
    std::string name;
    /// Where the entity's own name ends in `name`.
    std::size_t part_start = 0;
    /// A string or an array is empty here, and has its content in `text`.
    Value value;
    std::string text;
    Stamp stamp;
    CompactTtl ttl;
    bool has_ended = false;
  };

  void write(const Device& device, std::string_view name, const Held& held, CompactTtl ttl) const;

  const StoreAccess& store_;
  std::map<Address, std::vector<Held>> by_entity_;
};

}  // namespace edgestate::decode::discovery
