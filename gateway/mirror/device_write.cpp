#include "gateway/mirror/device_write.hpp"

#include <algorithm>

namespace edgestate::mirror {

DeviceWrite make_write(const DeviceView& device, const Change& change, Duration while_online_ttl) {
  constexpr std::size_t room_for_fields = 12;
  DeviceWrite made;
  Write& write = made.write;
  write.device = device.id();
  write.whole = change.whole();
  write.removed = change.removed();
  write.fields.reserve(room_for_fields);
  write.expires_as_one = true;

  device.for_each_reading([&](const Reading& reading) {
    ++made.readings;
    const bool changed = write.whole || change.touches(reading.name);
    if (!reading.fresh) {
      if (changed && !write.whole) {
        write.removed.emplace_back(reading.name);
      }
      return;
    }
    BootTime deadline = reading.fresh_until.value_or(BootTime::max());
    if (reading.ttl.is_while_online()) {
      // A short deadline that is renewed, so that the reading goes soon if the gateway dies and
      // cannot see the device go offline.
      deadline = std::min(deadline, device.now() + while_online_ttl);
      made.needs_renewal = true;
    } else {
      write.expires_as_one = false;
    }
    if (follows_status(reading.ttl)) {
      made.layout += static_cast<std::uint32_t>(std::hash<std::string_view>{}(reading.name));
    }
    ++write.length;
    write.earliest = std::min(write.earliest, deadline);
    if (changed || follows_status(reading.ttl)) {
      write.fields.push_back({.name = std::string(reading.name), .deadline = deadline});
    }
    if (changed) {
      append_json(write.fields.back().json, reading.value);
    }
  });
  made.layout = made.layout * 2 + (write.expires_as_one ? 1 : 0);

  const auto is_before = [](const Field& a, const Field& b) {
    return a.deadline != b.deadline ? a.deadline < b.deadline : a.json.empty() < b.json.empty();
  };
  if (!std::is_sorted(write.fields.begin(), write.fields.end(), is_before)) {
    std::sort(write.fields.begin(), write.fields.end(), is_before);
  }
  return made;
}

Duration renewal_period(Duration while_online_ttl) {
  constexpr Duration time_to_deliver{2500};
  return std::clamp(while_online_ttl - time_to_deliver, while_online_ttl / 3,
                    while_online_ttl * 3 / 4);
}

std::size_t bytes_of(const Write& write) {
  std::size_t bytes = sizeof(Write) + write.device.size() + write.fields.capacity() * sizeof(Field);
  for (const Field& field : write.fields) {
    bytes += field.name.size() + field.json.size();
  }
  for (const std::string& name : write.removed) {
    bytes += sizeof(std::string) + name.size();
  }
  return bytes;
}

}  // namespace edgestate::mirror
