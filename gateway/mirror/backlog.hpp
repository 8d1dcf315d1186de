#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "storage/live/time.hpp"

namespace edgestate::mirror {

/// What has changed on one device. It holds no values: they are read when the write is made.
class Change {
 public:
  Change() = default;
  Change(std::string_view id, BootTime now) : device(id), since(now) {}

  void touch(std::string_view field);
  void remove(std::string_view field);
  /// Marks the whole device as changed, instead of single fields.
  void make_whole();
  /// Drops repeats. `touches` may be asked only after this.
  void compact();

  bool touches(std::string_view field) const;
  const std::vector<std::string>& removed() const { return removed_; }
  bool whole() const { return whole_; }
  std::size_t bytes() const;

  std::string device;
  BootTime since;
  /// Its key was seen on the server after this gateway had deleted the device.
  bool orphan = false;

 private:
  bool whole_ = false;
  /// Hashes of names. A collision only sends a field that had not changed.
  std::vector<std::size_t> touched_;
  std::vector<std::string> removed_;
};

/// The devices that wait to be written, oldest change first, each at most once.
class Backlog {
 public:
  explicit Backlog(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  /// Lets `edit` add to the device's change. Returns false if there is no room for another device.
  template <typename Edit>
  bool note(std::string_view device, BootTime now, const Edit& edit) {
    Change* change = find_or_add(device, now);
    if (change == nullptr) {
      return false;
    }
    bytes_ -= change->bytes();
    edit(*change);
    if (bytes_ + change->bytes() > most_bytes_) {
      change->make_whole();
    }
    bytes_ += change->bytes();
    return true;
  }

  Change take_oldest();

  bool contains(std::string_view device) const { return by_device_.contains(device); }
  bool empty() const { return queue_.empty(); }
  std::size_t size() const { return queue_.size(); }
  std::size_t bytes() const { return bytes_; }
  std::optional<BootTime> oldest() const;

 private:
  Change* find_or_add(std::string_view device, BootTime now);

  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::deque<Change> queue_;
  /// Points into `queue_`, whose elements never move.
  std::unordered_map<std::string_view, Change*> by_device_;
};

}  // namespace edgestate::mirror
