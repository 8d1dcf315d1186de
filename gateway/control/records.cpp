#include "gateway/control/records.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <tuple>

#include "gateway/control/deadline_json.hpp"
#include "gateway/control/json.hpp"
#include "gateway/control/refusal.hpp"
#include "gateway/core/json_writer.hpp"
#include "gateway/core/text.hpp"

namespace edgestate::control {
namespace {

constexpr std::string_view desired_key = "desired";
// The keys of the records that are no lease. A lease's key is its fence.
constexpr std::string_view last_fence_key = "last";
constexpr std::string_view salvage_mark_key = "salvaged";
// Format 1 kept each record as the one note of a placeholder, whose id was this and the key.
constexpr std::string_view lease_prefix = "edgestate//lease/";
// Bounded, since the note is parsed on each report from the device.
constexpr std::size_t most_desired_bytes = std::size_t{128} << 10;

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

/// Calls `read` with the parsed text, or logs that `what` cannot be read.
template <typename Read>
void read_saved(std::string_view text, std::string_view what, std::string_view name, Read read) {
  try {
    simdjson::dom::parser parser;
    read(Element(parser.parse(text.data(), text.size())));
  } catch (const simdjson::simdjson_error& error) {
    spdlog::warn("cannot read the {} {}: {}", what, printable(name), error.what());
  }
}

/// Moves the leases of a format 1 file to records. One transaction saves both ends of the move.
void adopt_lease_placeholders(const Environment& environment) {
  Records& records = lease_records(environment);
  const BootTime now = environment.now();
  std::vector<std::string> ids;
  environment.store.scan(lease_prefix, now, Scope::stored, [&](const DeviceView& placeholder) {
    if (!is_lease_record(placeholder.id())) {
      return false;
    }
    const std::string& id = ids.emplace_back(placeholder.id());
    placeholder.for_each_note([&](const Note& note) {
      records.put(id.substr(lease_prefix.size()), std::string(note.bytes));
    });
    return true;
  });
  for (const std::string& id : ids) {
    std::ignore = environment.store.apply({.device = id, .removes = true}, now);
    environment.persistence.include_device(id);
  }
  if (!ids.empty()) {
    records.save([](const std::optional<SnapshotFailure>& /*failure*/) {});
  }
}

}  // namespace

DesiredValues read_desired(const DeviceView& device) {
  DesiredValues values;
  const std::optional<std::string> note =
      device.facts().held ? device.note(desired_key) : std::nullopt;
  if (!note) {
    return values;
  }
  read_saved(*note, "desired values of", device.id(), [&](Element list) {
    for (const Element json : simdjson::dom::array(list)) {
      values.push_back({.path = texts_of(json["path"]),
                        .json = compact_json(json["value"]),
                        .deadline = decode_deadline(json["deadline"]),
                        .write = std::uint64_t(json["write"]),
                        .fence = std::uint64_t(json["fence"])});
    }
  });
  return values;
}

void write_desired(const Environment& environment, std::string_view id,
                   const DesiredValues& values) {
  const std::string json = encode_desired(values);
  if (json.size() > most_desired_bytes) {
    throw Refusal(Refusal::Kind::too_large, "the device's desired values would be over 128 KiB");
  }
  const bool has_values = !values.empty();
  const NoteChange note{.key = desired_key,
                        .bytes = has_values ? std::optional<std::string_view>(json) : std::nullopt,
                        .durable = true};
  const Update update{.device = id,
                      .notes = std::span(&note, 1),
                      .creates = has_values,
                      .hearing = Hearing::none,
                      .hold = has_values};
  if (const Outcome outcome = environment.store.apply(update, environment.now());
      outcome != Outcome::applied) {
    throw Refusal(outcome);
  }
  environment.persistence.include_device(id);
}

Records& lease_records(const Environment& environment) {
  return environment.persistence.records("leases");
}

SavedLeases read_leases(const Environment& environment) {
  adopt_lease_placeholders(environment);
  SavedLeases saved;
  lease_records(environment).for_each([&](std::string_view key, std::string_view value) {
    read_saved(value, "lease record", key, [&](Element json) {
      if (key == last_fence_key) {
        saved.last_fence = std::uint64_t(json);
      } else if (key != salvage_mark_key) {
        saved.leases.push_back(decode_lease(json));
      }
    });
  });
  std::ranges::sort(saved.leases, std::greater{}, &LeaseRecord::fence);
  if (!saved.leases.empty()) {
    saved.last_fence = std::max(saved.last_fence, saved.leases.front().fence);
  }
  return saved;
}

void write_lease(const Environment& environment, const LeaseRecord& lease) {
  std::string json = fmt::format(
      R"({{"fence":{},"id_hash":"{}","owner":{},"devices":{},"holds":{},"deadline":{}}})",
      lease.fence, lease.id_hash, json_string(lease.owner), json_strings(lease.devices),
      lease.holds, encode_deadline(lease.deadline));
  lease_records(environment).put(std::to_string(lease.fence), std::move(json));
}

void erase_lease(const Environment& environment, std::uint64_t fence) {
  lease_records(environment).erase(std::to_string(fence));
}

void write_last_fence(const Environment& environment, std::uint64_t fence) {
  lease_records(environment).put(last_fence_key, std::to_string(fence));
}

bool has_salvage_mark(const Environment& environment) {
  return lease_records(environment).find(salvage_mark_key).has_value();
}

void write_salvage_mark(const Environment& environment) {
  lease_records(environment).put(salvage_mark_key, "true");
}

void erase_salvage_mark(const Environment& environment) {
  lease_records(environment).erase(salvage_mark_key);
}

bool is_lease_record(std::string_view id) {
  return id.starts_with(lease_prefix);
}

}  // namespace edgestate::control
