#include "gateway/control/requests.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "gateway/control/json.hpp"
#include "gateway/control/refusal.hpp"
#include "gateway/core/text.hpp"
#include "gateway/units/units.hpp"

namespace edgestate::control {
namespace {

Refusal malformed(const std::string& cause) {
  return {Refusal::Kind::malformed, cause};
}

Duration duration_in(std::string_view key, std::string_view text, Duration least, Duration most) {
  const std::optional<Duration> length = parse_duration(text);
  if (!length) {
    throw malformed(fmt::format("{} is \"{}\", which is not {}", key, printable(text), a_duration));
  }
  if (*length < least) {
    throw malformed(fmt::format("{} must be at least {}", key, format_duration(least)));
  }
  if (*length > most) {
    throw malformed(fmt::format("{} must be at most {}", key, format_duration(most)));
  }
  return *length;
}

/// The text of a duration. A bare number means seconds.
std::string duration_text(Element value) {
  return value.is_string() ? std::string(std::string_view(value)) : compact_json(value);
}

void add_to_patch(DesiredPatch& patch, const Members& members, const DesiredValue& parent) {
  for (const auto& [key, member] : members) {
    DesiredValue value = parent;
    value.path.emplace_back(key);
    if (value.name().size() > limits::name_bytes) {
      throw Refusal(Outcome::name_too_long);
    }
    if (member.is_object()) {
      add_to_patch(patch, members_of(member), value);
      continue;
    }
    if (patch.values.size() + patch.withdrawn.size() == most_desired_values) {
      throw Refusal(Refusal::Kind::too_large,
                    fmt::format("the body has more than {} values", most_desired_values));
    }
    if (member.is_null()) {
      patch.withdrawn.push_back(value.name());
      continue;
    }
    value.json = compact_json(member);
    const std::size_t size =
        member.is_string() ? std::string_view(member).size() : value.json.size();
    if (size > limits::value_bytes) {
      throw Refusal(Outcome::value_too_large);
    }
    patch.values.push_back(std::move(value));
  }
}

std::vector<std::string> devices_in(Element list) {
  if (list.is_array() && simdjson::dom::array(list).size() > most_devices_in_lease) {
    throw Refusal(Refusal::Kind::too_large,
                  fmt::format("a lease can have at most {} devices", most_devices_in_lease));
  }
  std::vector<std::string> devices;
  try {
    devices = texts_of(list);
  } catch (const simdjson::simdjson_error&) {
    throw malformed(R"(devices must be a list of ids, such as ["barn/valve"])");
  }
  std::ranges::for_each(devices, check_device_id);
  std::ranges::sort(devices);
  devices.erase(std::unique(devices.begin(), devices.end()), devices.end());
  return devices;
}

std::string owner_in(Element label) {
  if (!label.is_string() || std::string_view(label).size() > limits::name_bytes) {
    throw malformed(fmt::format("owner must be text of at most {} bytes", limits::name_bytes));
  }
  return std::string(std::string_view(label));
}

}  // namespace

DesiredPatch parse_desired_patch(std::string_view body, std::optional<std::string_view> ttl) {
  DesiredPatch patch;
  if (ttl) {
    patch.ttl = duration_in("ttl", *ttl, Duration{1}, forever);
  }
  simdjson::dom::parser parser;
  add_to_patch(patch, parse_body(parser, body, R"({"valve":"open"})"), {});
  return patch;
}

LeaseRequest parse_lease_request(std::string_view body) {
  constexpr std::string_view example = R"({"devices":["barn/valve"],"owner":"irrigation"})";
  LeaseRequest request;
  if (body.empty()) {
    return request;
  }
  simdjson::dom::parser parser;
  for (const auto& [key, value] : parse_body(parser, body, example)) {
    if (value.is_null()) {
      continue;
    }
    if (key == "devices") {
      request.devices = devices_in(value);
    } else if (key == "owner") {
      request.owner = owner_in(value);
    } else if (key == "ttl") {
      request.ttl = duration_in(key, duration_text(value), Duration{1}, longest_lease_ttl);
    } else if (key == "wait") {
      request.wait = duration_in(key, duration_text(value), Duration{}, longest_wait);
    } else {
      throw malformed(fmt::format("\"{}\" is not one of the keys devices, owner, ttl and wait",
                                  printable(key)));
    }
  }
  return request;
}

void check_device_id(std::string_view id) {
  if (id.empty() || id.size() > limits::name_bytes || !is_valid_utf8(id)) {
    throw malformed(fmt::format("an id must be 1 to {} bytes of UTF-8, which \"{}\" is not",
                                limits::name_bytes, printable(id)));
  }
  if (const std::size_t slash = id.find("//"); slash != id.npos && slash == id.find('/')) {
    throw malformed("an id whose second segment is empty is reserved");
  }
}

}  // namespace edgestate::control
