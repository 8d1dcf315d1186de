#pragma once

#include <cstddef>

#include "storage/snapshot/records.hpp"

namespace edgestate::control {

/// Saves records, and bounds how many requests can pile up while the disk hangs.
class Disk {
 public:
  explicit Disk(Records& records) : records_(records) {}

  /// Throws `Refusal` if too many requests wait. Call it before changing anything.
  void check_room() const;
  /// Calls `done` once every change to the records is on disk, or the save has failed.
  void save(Snapshotter::Done done);
  /// For a change that nobody waits for, but that a crash should not undo.
  void save_soon();
  /// Whether every change that was to be saved is on disk.
  bool is_settled() const { return waiting_ == 0 && !failed_; }

 private:
  Records& records_;
  std::size_t waiting_ = 0;
  bool failed_ = false;
  bool saving_soon_ = false;
  bool save_again_ = false;
};

}  // namespace edgestate::control
