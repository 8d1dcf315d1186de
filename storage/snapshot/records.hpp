#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "storage/snapshot/snapshotter.hpp"

namespace edgestate {

/// Small keyed records of one kind, such as the leases or the registry. Use them on the store's
/// thread.
///
/// All records are also in memory, at about 130 bytes each plus their text, so their owner must
/// bound them. A change reaches the disk with the next snapshot, or sooner through `save`.
class Records {
 public:
  using Visit = std::function<void(std::string_view key, std::string_view value)>;

  virtual ~Records() = default;

  /// The text is valid until that record changes.
  virtual std::optional<std::string_view> find(std::string_view key) const = 0;
  /// Visits the keys above `after` in byte order, at most `most` of them. `visit` must not change
  /// the records.
  virtual void scan(std::string_view after, std::size_t most, const Visit& visit) const = 0;
  virtual std::size_t size() const = 0;

  /// The key is not empty, and the value is JSON. Putting the same value again writes nothing.
  virtual void put(std::string_view key, std::string value) = 0;
  virtual void erase(std::string_view key) = 0;

  /// Writes the changes to this kind now, in one transaction, without a whole snapshot. `done` is
  /// called later, in the order of the requests. After a failure the changes stay in memory, and
  /// are tried again.
  virtual void save(Snapshotter::Done done) = 0;

  void for_each(const Visit& visit) const { scan("", size(), visit); }
};

}  // namespace edgestate
