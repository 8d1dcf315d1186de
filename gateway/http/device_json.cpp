#include "gateway/http/device_json.hpp"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>

#include "gateway/control/desired_state.hpp"
#include "gateway/core/dates.hpp"

namespace edgestate::http {
namespace {

std::optional<Duration> age_of(std::optional<Moment> moment, BootTime now) {
  if (!moment || !moment->is_known()) {
    return std::nullopt;
  }
  return std::max(now - moment->boot_time(), Duration::zero());
}

void write_values(JsonWriter& json, const DeviceView& device, bool fresh) {
  json.begin_object(fresh ? "fields" : "stale");
  device.for_each_reading([&](const Reading& reading) {
    if (reading.fresh == fresh) {
      json.member(reading.name, reading.value);
    }
  });
  json.end_object();
}

void write_info(JsonWriter& json, const DeviceInfo& info) {
  json.begin_object("info");
  for (const auto& [key, text] : {std::pair{"name", &info.name},
                                  {"area", &info.area},
                                  {"model", &info.model},
                                  {"manufacturer", &info.manufacturer},
                                  {"power", &info.power}}) {
    if (!text->empty()) {
      json.member(key, *text);
    }
  }
  json.end_object();
}

void write_timing(JsonWriter& json, const DeviceView& device, const ClockState& clock) {
  const std::optional<Moment> last_heard = device.facts().last_heard;
  const Moment since = device.since();
  json.member("since", date_of(since, clock));
  json.member("since_age_s", age_of(since, device.now()));
  json.member("last_seen", date_of(last_heard, clock));
  json.member("last_seen_age_s", age_of(last_heard, device.now()));
  json.member("ttl_s", device.ttl());
  json.member("learning", device.is_learning());
  json.member("interval_s", device.interval());
  const std::optional<BootTime> muted_until = device.muted_until();
  if (muted_until == muted_forever) {
    json.member("muted_until", "forever");
  } else {
    json.member("muted_until",
                muted_until ? std::optional(clock.to_wall(*muted_until)) : std::nullopt);
  }
}

void write_meta(JsonWriter& json, const DeviceView& device, const Description& description,
                const ClockState& clock) {
  // Neighbouring readings mostly share a time, and formatting one is slow.
  std::optional<WallTime> date;
  std::string date_text;
  json.begin_object("meta");
  device.for_each_reading([&](const Reading& reading) {
    if (const auto measured = date_of(reading.stamp.measured, clock); measured != date) {
      date = measured;
      date_text = date ? format_time(*date) : "";
    }
    std::optional<Duration> expires_in;
    if (reading.fresh && reading.fresh_until) {
      expires_in = *reading.fresh_until - device.now();
    }
    json.begin_object(reading.name);
    json.member_or_null("at", date_text);
    json.member("age_s", age_of(reading.stamp.measured, device.now()));
    json.member("origin", name_of(reading.stamp.origin));
    json.member("ttl_s", reading.ttl);
    json.member("expires_in_s", expires_in);
    if (const auto unit = description.units.find(reading.name); unit != description.units.end()) {
      json.member("unit", unit->second);
    }
    json.end_object();
  });
  json.end_object();
}

void write_desired(JsonWriter& json, const DeviceView& device, const ClockState& clock) {
  const control::DesiredValues values = control::desired_of(device, clock);
  if (values.empty()) {
    return;
  }
  json.begin_object("desired");
  for (const control::DesiredValue& value : values) {
    json.member_as_json(value.name(), value.json);
  }
  json.end_object();
  json.begin_object("desired_meta");
  for (const control::DesiredValue& value : values) {
    const std::optional<BootTime> expires = value.deadline.exact(clock);
    json.begin_object(value.name());
    json.member("expires_in_s", expires ? std::optional(*expires - device.now()) : std::nullopt);
    json.end_object();
  }
  json.end_object();
}

}  // namespace

void append_device(std::string& out, const DeviceView& device, const ClockState& clock) {
  const Description description = device.description();
  JsonWriter json(out);
  json.begin_object();
  json.member("id", device.id());
  json.member("group", device.group());
  write_presence(json, device.presence());
  json.member("problem", device.problem());
  write_timing(json, device, clock);
  json.member_or_null("bridge", bridge_of(device));
  write_info(json, description.info);
  write_values(json, device, true);
  write_values(json, device, false);
  write_meta(json, device, description, clock);
  write_desired(json, device, clock);
  json.end_object();
}

std::string_view bridge_of(const DeviceView& device) {
  const DeviceFacts facts = device.facts();
  if (facts.bridge.empty() && facts.offline == OfflineMark::with_bridge) {
    return device.id().substr(0, device.id().rfind('/'));
  }
  return facts.bridge;
}

void write_presence(JsonWriter& json, Presence presence) {
  json.member("status", name_of(presence.status));
  json.member_or_null("reason", name_of(presence.reason));
}

std::string etag_of(const DeviceView& device) {
  const Presence presence = device.presence();
  std::string text = fmt::format("{} {} {} {} {} {}", name_of(presence.status),
                                 name_of(presence.reason), device.group(), device.problem(),
                                 device.muted_until().has_value(), device.description().pack());
  XXH64_hash_t hash = XXH64(text.data(), text.size(), 0);
  device.for_each_reading([&](const Reading& reading) {
    text = reading.fresh ? "+" : "-";
    append_json_string(text, reading.name);
    append_json(text, reading.value);
    hash = XXH64(text.data(), text.size(), hash);
  });
  for (const control::DesiredValue& value : control::read_desired(device)) {
    text = value.name() + '=' + value.json;
    hash = XXH64(text.data(), text.size(), hash);
  }
  return fmt::format("\"{:016x}\"", hash);
}

}  // namespace edgestate::http
