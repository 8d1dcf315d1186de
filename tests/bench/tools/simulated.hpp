// What the tools that run a store and its snapshots in simulated time share.

#pragma once

#include <stdexcept>
#include <thread>

#include "storage/snapshot/snapshotter.hpp"
#include "workload.hpp"

namespace edgestate::bench {

inline Value value_of(std::string_view json) {
  if (json.starts_with('"')) {
    return json.substr(1, json.size() - 2);
  }
  if (json == "true" || json == "false") {
    return json == "true";
  }
  if (json.find('.') == std::string_view::npos) {
    return std::int64_t{std::stoll(std::string(json))};
  }
  return std::stod(std::string(json));
}

inline void apply_report(Store& store, const Report& report, BootTime now) {
  std::vector<FieldChange> fields;
  fields.reserve(report.fields.size());
  for (const Field& field : report.fields) {
    fields.push_back({.name = field.name, .value = value_of(field.json)});
  }
  if (store.apply({.device = report.id(), .fields = fields}, now) != Outcome::applied) {
    throw std::runtime_error("the store refused a report");
  }
}

/// A snapshot must be due at `now`.
inline void await_snapshot(Snapshotter& snapshots, const ClockState& clock, BootTime now) {
  while (snapshots.status().last != now) {
    if (const auto failure = snapshots.status().failure) {
      throw std::runtime_error(failure->cause);
    }
    if (!snapshots.step(clock, now)) {
      std::this_thread::sleep_for(std::chrono::microseconds{200});
    }
  }
}

}  // namespace edgestate::bench
