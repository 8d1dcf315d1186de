#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "gateway/decode/fields.hpp"

/// What the LoRaWAN network servers have in common.
namespace edgestate::decode::lorawan {

/// Meters report once a day.
inline constexpr Ttl ttl = Ttl::learned(std::chrono::hours{26});

inline GroupOptions defaults() {
  return {
      .ttl = ttl,
      .units = {
          {"lora.rssi", "dBm"}, {"lora.snr", "dB"}, {"lora.margin", "dB"}, {"lora.battery", "%"}}};
}

/// Both servers leave out a number that is zero.
inline void add_number(Fields& fields, std::string_view name, Json number) {
  if (number.number()) {
    fields.add(name, number);
  } else if (!number || number.is_null()) {
    fields.set(name, std::int64_t{0});
  }
}

inline void add_text(Fields& fields, std::string_view name, Json text) {
  if (!text.text().value_or("").empty()) {
    fields.add(name, text);
  }
}

/// Adds the signal of the gateway that heard the uplink best.
inline void add_best_signal(Fields& fields, Json receptions) {
  Json best_rssi;
  Json best_snr;
  receptions.for_each_element([&](Json reception) {
    const auto [own_rssi, channel_rssi, snr] = reception.pick("rssi", "channel_rssi", "snr");
    const Json rssi = own_rssi.number() ? own_rssi : channel_rssi;
    if (rssi.number() > best_rssi.number()) {
      best_rssi = rssi;
      best_snr = snr;
    }
  });
  if (best_rssi) {
    fields.add("lora.rssi", best_rssi);
    add_number(fields, "lora.snr", best_snr);
  }
}

struct Uplink {
  Json readings;
  Json frame_count;
  Json port;
  Json data;
  Json receptions;
};

inline void add_uplink(Fields& fields, const Uplink& uplink) {
  fields.add_members(uplink.readings);
  add_number(fields, "lora.f_cnt", uplink.frame_count);
  add_number(fields, "lora.f_port", uplink.port);
  add_text(fields, "lora.data", uplink.data);
  add_best_signal(fields, uplink.receptions);
}

}  // namespace edgestate::decode::lorawan
