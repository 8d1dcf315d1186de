#include "gateway/http/update_writer.hpp"

#include <algorithm>
#include <numeric>

namespace edgestate::http {
namespace {

/// Whether this is the usual message, fresh under any TTL, whose readings need no look-up.
bool is_all_current(const DeviceView& device, std::span<const FieldChange> changes) {
  const Moment now = Moment::known(device.now());
  const auto is_current = [&](const FieldChange& change) {
    return change.measured == now;
  };
  return std::ranges::all_of(changes, is_current) && device.presence().status == Status::online;
}

}  // namespace

void UpdateWriter::write(JsonWriter& json, const DeviceView& device,
                         std::span<const FieldChange> changes) {
  const bool all_current = is_all_current(device, changes);
  if (!all_current) {
    find_fresh(device, changes);
  }
  bool any_stale = false;
  json.begin_object("fields");
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (all_current || fresh_[i] || !changes[i].value) {
      json.member(changes[i].name, changes[i].value);
    } else {
      any_stale = true;
    }
  }
  json.end_object();
  if (!any_stale) {
    return;
  }
  json.begin_object("stale");
  for (std::size_t i = 0; i < changes.size(); ++i) {
    if (!fresh_[i] && changes[i].value) {
      json.member(changes[i].name, changes[i].value);
    }
  }
  json.end_object();
}

void UpdateWriter::find_fresh(const DeviceView& device, std::span<const FieldChange> changes) {
  const auto name_at = [&](std::size_t index) {
    return changes[index].name;
  };
  fresh_.assign(changes.size(), false);
  by_name_.resize(changes.size());
  std::iota(by_name_.begin(), by_name_.end(), std::size_t{0});
  std::ranges::sort(by_name_, {}, name_at);
  device.for_each_reading([this, &name_at](const Reading& reading) {
    auto found = std::ranges::lower_bound(by_name_, reading.name, {}, name_at);
    for (; found != by_name_.end() && name_at(*found) == reading.name; ++found) {
      fresh_[*found] = reading.fresh;
    }
  });
}

}  // namespace edgestate::http
