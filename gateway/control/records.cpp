#include "gateway/control/records.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "gateway/control/json.hpp"
#include "gateway/control/refusal.hpp"
#include "gateway/core/text.hpp"

namespace edgestate::control {
namespace {

constexpr std::string_view desired_key = "desired";
constexpr std::string_view lease_key = "lease";
constexpr std::string_view fence_key = "fence";
// No device can have an id whose second segment is empty.
constexpr std::string_view lease_prefix = "edgestate//lease/";
constexpr std::string_view salvage_mark_id = "edgestate//lease/salvaged";
constexpr std::string_view salvage_key = "salvaged";
// Each report from the device has its note parsed.
constexpr std::size_t most_desired_bytes = std::size_t{128} << 10;

std::string encode_deadline(const Deadline& deadline) {
  const std::string date =
      deadline.date ? std::to_string(deadline.date->time_since_epoch().count()) : "null";
  return fmt::format(R"({{"boot":{},"at":{},"date":{},"ttl":{}}})", json_string(deadline.boot_id),
                     deadline.at.time_since_epoch().count(), date, deadline.ttl.count());
}

Deadline decode_deadline(Element json) {
  Deadline deadline{.boot_id = std::string(std::string_view(json["boot"])),
                    .at = BootTime{Duration{std::int64_t(json["at"])}},
                    .ttl = Duration{std::int64_t(json["ttl"])}};
  if (!json["date"].is_null()) {
    deadline.date = WallTime{Duration{std::int64_t(json["date"])}};
  }
  return deadline;
}

std::string encode_desired(const DesiredValues& values) {
  std::string json = "[";
  for (const DesiredValue& value : values) {
    json += json.size() > 1 ? "," : "";
    json += fmt::format(R"({{"path":{},"value":{},"write":{},"fence":{},"deadline":{}}})",
                        json_strings(value.path), value.json, value.write, value.fence,
                        encode_deadline(value.deadline));
  }
  return json + ']';
}

LeaseRecord decode_lease(Element json) {
  return {.fence = std::uint64_t(json["fence"]),
          .id_hash = std::string(std::string_view(json["id_hash"])),
          .owner = std::string(std::string_view(json["owner"])),
          .devices = texts_of(json["devices"]),
          .holds = std::uint64_t(json["holds"]),
          .deadline = decode_deadline(json["deadline"])};
}

/// Calls `read` with the note, if the device has it.
template <typename Read>
void read_note(const DeviceView& device, std::string_view key, Read read) {
  const std::optional<std::string> note = device.note(key);
  if (!note) {
    return;
  }
  try {
    simdjson::dom::parser parser;
    read(Element(parser.parse(*note)));
  } catch (const simdjson::simdjson_error& error) {
    spdlog::warn("cannot read the {} note of {}: {}", key, printable(device.id()), error.what());
  }
}

void write_note(Store& store, Update update, NoteChange note, BootTime now) {
  note.durable = true;
  update.notes = std::span(&note, 1);
  update.hearing = Hearing::none;
  update.hold = note.bytes.has_value();
  if (const Outcome outcome = store.apply(update, now); outcome != Outcome::applied) {
    throw Refusal(outcome);
  }
}

std::string lease_record_id(std::uint64_t fence) {
  return fmt::format("{}{}", lease_prefix, fence);
}

}  // namespace

DesiredValues read_desired(const DeviceView& device) {
  DesiredValues values;
  if (!device.facts().held) {
    return values;
  }
  read_note(device, desired_key, [&](Element note) {
    for (const Element json : simdjson::dom::array(note)) {
      values.push_back({.path = texts_of(json["path"]),
                        .json = compact_json(json["value"]),
                        .deadline = decode_deadline(json["deadline"]),
                        .write = std::uint64_t(json["write"]),
                        .fence = std::uint64_t(json["fence"])});
    }
  });
  return values;
}

void write_desired(Store& store, std::string_view id, const DesiredValues& values, BootTime now) {
  if (values.empty()) {
    write_note(store, {.device = id}, {.key = desired_key}, now);
    return;
  }
  const std::string json = encode_desired(values);
  if (json.size() > most_desired_bytes) {
    throw Refusal(Refusal::Kind::too_large, "the device's desired values would be over 128 KiB");
  }
  write_note(store, {.device = id, .creates = true}, {desired_key, json}, now);
}

SavedLeases read_leases(const Store& store, BootTime now) {
  SavedLeases saved;
  store.scan(lease_prefix, now, Scope::stored, [&](const DeviceView& record) {
    if (!is_lease_record(record.id())) {
      return false;
    }
    read_note(record, lease_key, [&](Element note) { saved.leases.push_back(decode_lease(note)); });
    read_note(record, fence_key, [&](Element note) { saved.last_fence = std::uint64_t(note); });
    return true;
  });
  std::ranges::sort(saved.leases, std::greater{}, &LeaseRecord::fence);
  if (!saved.leases.empty()) {
    saved.last_fence = std::max(saved.last_fence, saved.leases.front().fence);
  }
  return saved;
}

void write_lease(Store& store, const LeaseRecord& lease, BootTime now) {
  const std::string json = fmt::format(
      R"({{"fence":{},"id_hash":"{}","owner":{},"devices":{},"holds":{},"deadline":{}}})",
      lease.fence, lease.id_hash, json_string(lease.owner), json_strings(lease.devices),
      lease.holds, encode_deadline(lease.deadline));
  write_note(store, {.device = lease_record_id(lease.fence)}, {lease_key, json}, now);
}

void erase_lease(Store& store, std::uint64_t fence, BootTime now) {
  std::ignore = store.apply({.device = lease_record_id(fence), .removes = true}, now);
}

void write_last_fence(Store& store, std::uint64_t fence, BootTime now) {
  write_note(store, {.device = fmt::format("{}last", lease_prefix)},
             {fence_key, std::to_string(fence)}, now);
}

bool has_salvage_mark(const Store& store, BootTime now) {
  return store.find(salvage_mark_id, now, Scope::stored).has_value();
}

void write_salvage_mark(Store& store, BootTime now) {
  write_note(store, {.device = salvage_mark_id}, {salvage_key, "true"}, now);
}

void erase_salvage_mark(Store& store, BootTime now) {
  std::ignore = store.apply({.device = salvage_mark_id, .removes = true}, now);
}

bool is_lease_record(std::string_view id) {
  return id.starts_with(lease_prefix);
}

}  // namespace edgestate::control
