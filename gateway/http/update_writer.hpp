#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "gateway/core/json_writer.hpp"
#include "storage/live/device_view.hpp"

namespace edgestate::http {

/// Writes an update's changes as the members `fields` and, for readings that arrived stale,
/// `stale`. It keeps its working memory, since it runs for every message.
class UpdateWriter {
 public:
  void write(JsonWriter& json, const DeviceView& device, std::span<const FieldChange> changes);

 private:
  void find_fresh(const DeviceView& device, std::span<const FieldChange> changes);

  /// For each change, whether its reading is fresh.
  std::vector<bool> fresh_;
  std::vector<std::size_t> by_name_;
};

}  // namespace edgestate::http
