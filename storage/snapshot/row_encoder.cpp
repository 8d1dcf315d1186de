#include "storage/snapshot/row_encoder.hpp"

#include <algorithm>
#include <functional>

namespace edgestate::snapshot {
namespace {

void start_item(std::string& array) {
  array += array.empty() ? '[' : ',';
}

void start_member(std::string& object, std::string_view key) {
  object += object.empty() ? '{' : ',';
  append_json_string(object, key);
  object += ':';
}

void append_value(std::string& out, const Value& value) {
  // As quoted text, an array keeps its own spelling through any JSON parser.
  if (const auto* array = std::get_if<JsonArray>(&value)) {
    out += '[';
    append_json_string(out, array->json);
    out += ']';
  } else {
    append_json(out, value);
  }
}

void append_moment(std::string& out, Moment moment, std::int64_t at) {
  const std::int64_t time = moment.since_epoch().count();
  if (moment.is_known()) {
    append_json(out, time - at);
    return;
  }
  const bool dated = moment.kind() == Moment::Kind::dated;
  out += dated ? R"({"date":)" : R"({"learnt":)";
  append_json(out, dated ? time : time - at);
  out += '}';
}

std::string encode_times(const std::vector<Moment>& moments, std::int64_t at) {
  std::string times;
  if (std::ranges::adjacent_find(moments, std::not_equal_to{}) != moments.end()) {
    for (const Moment moment : moments) {
      start_item(times);
      append_moment(times, moment, at);
    }
    times += ']';
  } else if (!moments.empty() && moments.front() != Moment::known(BootTime{Duration{at}})) {
    append_moment(times, moments.front(), at);
  }
  return times;
}

std::string encode_notes(const DeviceView& device) {
  std::string notes;
  device.for_each_note([&](const Note& note) {
    if (note.durable) {
      start_member(notes, note.key);
      append_json_string(notes, note.bytes);
    }
  });
  return notes.empty() ? notes : notes + '}';
}

std::string encode_facts(const DeviceFacts& facts, const std::string& notes, std::int64_t at) {
  std::string out;
  if (!facts.last_heard) {
    start_member(out, "heard");
    out += "null";
  } else if (!facts.last_heard->is_known()) {
    start_member(out, "heard");
    append_moment(out, *facts.last_heard, at);
  }
  if (facts.idle_since) {
    start_member(out, "idle");
    append_moment(out, Moment::known(*facts.idle_since), at);
  }
  if (facts.offline != OfflineMark::none) {
    start_member(out, "offline");
    append_json_string(out, facts.offline == OfflineMark::announced ? "announced" : "bridge");
  }
  if (!facts.bridge.empty()) {
    start_member(out, "bridge");
    append_json_string(out, facts.bridge);
  }
  if (facts.held) {
    start_member(out, "held");
    out += "true";
  }
  if (facts.placeholder) {
    start_member(out, "placeholder");
    out += "true";
  }
  if (!notes.empty()) {
    start_member(out, "notes");
    out += notes;
  }
  return out.empty() ? out : out + '}';
}

}  // namespace

Row RowEncoder::encode(const DeviceView& device) {
  names_.clear();
  values_.clear();
  moments_.clear();
  device.for_each_reading([this](const Reading& reading) {
    start_item(names_);
    append_json_string(names_, reading.name);
    start_item(values_);
    append_value(values_, reading.value);
    moments_.push_back(reading.stamp.measured);
  });
  names_ += moments_.empty() ? "" : "]";
  values_ += moments_.empty() ? "[]" : "]";

  // The usual device was last heard from when all its readings were measured. Counting from that
  // instant leaves its times and facts empty.
  const DeviceFacts facts = device.facts();
  std::int64_t at = 0;
  if (facts.last_heard && facts.last_heard->is_known()) {
    at = facts.last_heard->since_epoch().count();
  } else if (!moments_.empty() && moments_.front().kind() != Moment::Kind::dated) {
    at = moments_.front().since_epoch().count();
  }
  return {.device = std::string(device.id()),
          .at = at,
          .names = names_,
          .values = values_,
          .times = encode_times(moments_, at),
          .facts = encode_facts(facts, encode_notes(device), at)};
}

}  // namespace edgestate::snapshot
