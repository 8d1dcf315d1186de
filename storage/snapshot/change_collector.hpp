#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "storage/live/store.hpp"
#include "storage/snapshot/batch_writer.hpp"
#include "storage/snapshot/log_size.hpp"
#include "storage/snapshot/restore.hpp"
#include "storage/snapshot/row_encoder.hpp"

namespace edgestate::snapshot {

/// Finds, a slice at a time, what the file lacks: changed devices and removed ones.
///
/// The snapshot number goes up only on a commit. So a device whose `saved_in` is the current number
/// was collected by an attempt that failed, and is collected again.
class ChangeCollector : private ChangeListener {
 public:
  explicit ChangeCollector(Store& store);
  ~ChangeCollector() override;
  ChangeCollector(const ChangeCollector&) = delete;
  ChangeCollector& operator=(const ChangeCollector&) = delete;

  /// Whether anything changed since it was last collected.
  bool has_changes() const;
  /// There were too many removals to remember, so that only a rewrite can record them.
  bool lost_removals() const { return lost_removals_; }

  /// Adds a device to those that a partial write takes.
  void include(std::string_view id) { included_.emplace(id); }
  /// Starts collecting for a write. It may be partial only if the previous write was confirmed.
  void start(WriteKind kind);
  /// Adds the next slice to the batch, and sets `commits` if it is the last.
  void collect(Batch& batch, BootTime now);
  /// Call it once the write is on disk.
  void confirm();

  /// Of the rows collected for this write.
  const RowSizes& sizes() const { return sizes_; }

 private:
  void on_dirty(std::string_view id) override;
  void on_remove(const DeviceView& device, Removal cause) override;

  // Each adds to the batch while the slice has room, and returns whether it came to its end.
  bool collect_removals(Batch& batch, BootTime now);
  bool collect_included(Batch& batch, BootTime now);
  bool collect_listed(Batch& batch, BootTime now);
  bool collect_by_scan(Batch& batch, BootTime now);
  void collect_removal(Batch& batch, std::string id, BootTime now);
  void collect_device(Batch& batch, const DeviceView& device);
  bool slice_has_room() const;

  Store& store_;
  RowEncoder encoder_;
  std::uint32_t number_ = restored_snapshot + 1;
  bool partial_ = false;
  bool rewrites_ = false;
  bool confirmed_ = true;
  bool needs_scan_ = false;
  std::string cursor_;
  /// The ids that this snapshot has yet to look at, if it does not scan.
  std::vector<std::string> listed_;
  std::size_t slice_bytes_ = 0;
  std::size_t slice_visits_ = 0;
  RowSizes sizes_;

  /// The ids that became dirty since the last snapshot started. If the list does not fill up, the
  /// next snapshot uses it instead of scanning the store.
  std::vector<std::string> dirtied_;
  std::set<std::string> included_;
  /// The removed ids, each prefixed by one byte with its length.
  std::string removals_;
  std::size_t removals_collected_ = 0;
  bool lost_removals_ = false;
};

}  // namespace edgestate::snapshot
