#include "gateway/control/deadline_json.hpp"

#include <fmt/format.h>

#include "gateway/core/json_writer.hpp"

namespace edgestate::control {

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

}  // namespace edgestate::control
