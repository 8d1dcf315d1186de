#include "gateway/registry/entry.hpp"

#include <fmt/format.h>
#include <strings.h>

#include "gateway/control/deadline_json.hpp"
#include "gateway/control/json.hpp"
#include "gateway/control/refusal.hpp"
#include "gateway/core/json_writer.hpp"
#include "gateway/core/text.hpp"
#include "gateway/units/units.hpp"

namespace edgestate::registry {
namespace {

using control::Element;
using control::Refusal;

[[noreturn]] void refuse(std::string_view key, Element value, std::string_view expected) {
  throw Refusal(Refusal::Kind::malformed,
                fmt::format("{} is {}, which is not {}", key,
                            printable(control::compact_json(value), 64), expected));
}

std::string label_in(std::string_view key, Element value) {
  if (value.is_null()) {
    return "";
  }
  if (!value.is_string() || std::string_view(value).size() > limits::name_bytes) {
    refuse(key, value, fmt::format("text of at most {} bytes", limits::name_bytes));
  }
  return std::string(std::string_view(value));
}

bool flag_in(std::string_view key, Element value) {
  if (!value.is_null() && !value.is_bool()) {
    refuse(key, value, "true or false");
  }
  return value.is_bool() && bool(value);
}

bool is_word(Element value, std::string_view word) {
  return value.is_string() && std::string_view(value).size() == word.size() &&
         strncasecmp(std::string_view(value).data(), word.data(), word.size()) == 0;
}

/// A duration such as "90s", or a number of seconds.
std::optional<Duration> length_in(Element value) {
  return parse_duration(value.is_string() ? std::string(std::string_view(value))
                                          : control::compact_json(value));
}

std::optional<Ttl> ttl_in(Element value) {
  if (value.is_null()) {
    return std::nullopt;
  }
  if (is_word(value, "auto")) {
    return Ttl::learned();
  }
  if (is_word(value, "while_online")) {
    return Ttl::while_online();
  }
  const std::optional<Duration> length = length_in(value);
  if (!length || *length == Duration::zero()) {
    refuse("ttl", value, R"("auto", "while_online" or a duration above 0, such as "90s" or "2h")");
  }
  return Ttl(*length);
}

Duration mute_in(Element value) {
  if (value.is_null()) {
    return Duration::zero();
  }
  const std::optional<Duration> length = is_word(value, "forever") ? forever : length_in(value);
  if (!length) {
    refuse("mute", value, R"("forever" or a duration such as "30m" or "7d")");
  }
  return *length;
}

/// Reads a key that requests and the file spell alike. Returns false for any other key.
bool read_plain_key(DeviceOverride& wanted, std::string_view key, Element value) {
  if (key == "name") {
    wanted.name = label_in(key, value);
  } else if (key == "area") {
    wanted.area = label_in(key, value);
  } else if (key == "ttl") {
    wanted.ttl = ttl_in(value);
  } else if (key == "watch") {
    wanted.watched = flag_in(key, value);
  } else if (key == "retired") {
    wanted.retired = flag_in(key, value);
  } else {
    return false;
  }
  return true;
}

std::string spelling_of(Ttl ttl) {
  if (ttl.is_while_online()) {
    return "while_online";
  }
  return ttl.is_learned() ? "auto" : format_duration(ttl.length());
}

void write_plain_keys(JsonWriter& json, const DeviceOverride& wanted) {
  if (!wanted.name.empty()) {
    json.member("name", wanted.name);
  }
  if (!wanted.area.empty()) {
    json.member("area", wanted.area);
  }
  if (wanted.ttl) {
    json.member("ttl", spelling_of(*wanted.ttl));
  }
  if (wanted.watched) {
    json.member("watch", true);
  }
  if (wanted.retired) {
    json.member("retired", true);
  }
}

void restore_mute(Entry& entry, control::Deadline deadline, const ClockState& clock, BootTime now) {
  // A mute from before the clock was synchronised gets its date as soon as there is one.
  if (!deadline.date && deadline.boot_id == clock.boot_id && clock.synchronised) {
    deadline.date = clock.to_wall(deadline.at);
  }
  if (deadline.latest(clock) > now) {
    entry.wanted.muted_until = deadline.latest(clock);
    entry.mute_deadline = std::move(deadline);
  }
}

}  // namespace

void Entry::mute(Duration length, const ClockState& clock, BootTime now) {
  wanted.muted_until.reset();
  mute_deadline.reset();
  if (length >= forever) {
    wanted.muted_until = muted_forever;
  } else if (length > Duration::zero()) {
    wanted.muted_until = now + length;
    mute_deadline = control::Deadline::after(length, clock, now);
  }
}

Entry patched(Entry entry, std::string_view body, const ClockState& clock, BootTime now) {
  simdjson::dom::parser parser;
  for (const auto& [key, value] : control::parse_body(parser, body, R"({"name":"Freezer"})")) {
    if (key == "mute") {
      entry.mute(mute_in(value), clock, now);
    } else if (!read_plain_key(entry.wanted, key, value)) {
      throw Refusal(
          Refusal::Kind::malformed,
          fmt::format("\"{}\" is not one of the keys name, area, ttl, mute, watch and retired",
                      printable(key)));
    }
  }
  return entry;
}

std::string encode(const Entry& entry) {
  std::string out;
  JsonWriter json(out);
  json.begin_object();
  write_plain_keys(json, entry.wanted);
  if (entry.mute_deadline) {
    json.member_as_json("mute", control::encode_deadline(*entry.mute_deadline));
  } else if (entry.wanted.muted_until) {
    json.member("mute", "forever");
  }
  json.end_object();
  return out;
}

Entry decode(std::string_view json, const ClockState& clock, BootTime now) {
  Entry entry;
  simdjson::dom::parser parser;
  const simdjson::dom::object members = parser.parse(json.data(), json.size());
  for (const auto [key, value] : members) {
    if (key == "mute" && value.is_object()) {
      restore_mute(entry, control::decode_deadline(value), clock, now);
    } else if (key == "mute") {
      entry.wanted.muted_until = muted_forever;
    } else {
      read_plain_key(entry.wanted, key, value);
    }
  }
  return entry;
}

void append_entry(std::string& out, const Entry& entry, const ClockState& clock) {
  JsonWriter json(out);
  json.begin_object();
  write_plain_keys(json, entry.wanted);
  if (entry.mute_deadline) {
    json.member("mute", format_duration(entry.mute_deadline->ttl));
    json.member("muted_until", clock.to_wall(entry.mute_deadline->latest(clock)));
  } else if (entry.wanted.muted_until) {
    json.member("mute", "forever");
    json.member("muted_until", "forever");
  }
  json.end_object();
}

}  // namespace edgestate::registry
