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
  // An array is stored as a quoted string, so that no JSON parser reformats its text.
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

void append_flag(std::string& out, std::string_view key, bool on) {
  if (on) {
    start_member(out, key);
    out += "true";
  }
}

template <typename Numbers>
void append_numbers(std::string& out, std::string_view key, const Numbers& numbers) {
  std::string array;
  for (const auto number : numbers) {
    start_item(array);
    append_json(array, std::int64_t{number});
  }
  start_member(out, key);
  out += array + ']';
}

/// One number for each reading, unless all of them are 0.
template <typename Member>
void append_column(std::string& out, std::string_view key,
                   const std::vector<ReadingFacts>& readings, Member number_of) {
  if (std::ranges::any_of(readings, number_of)) {
    std::vector<std::uint32_t> numbers;
    std::ranges::transform(readings, std::back_inserter(numbers), number_of);
    append_numbers(out, key, numbers);
  }
}

void append_reading_facts(std::string& out, const std::vector<ReadingFacts>& readings) {
  append_column(out, "replays", readings, std::mem_fn(&ReadingFacts::last_replay));
  append_column(out, "ttls", readings,
                [](const ReadingFacts& it) { return it.default_ttl.code(); });
  append_column(out, "ended", readings, std::mem_fn(&ReadingFacts::ended));
  append_column(out, "unavailable", readings, std::mem_fn(&ReadingFacts::unavailable));
}

void append_status(std::string& out, const DeviceFacts& facts, std::int64_t at) {
  // Nearly every row has these two, so their keys are short.
  start_member(out, "s");
  append_moment(out, facts.since.value(), at);
  if (facts.rhythm != DeviceFacts{}.rhythm) {
    append_numbers(out, "g", facts.rhythm);
  }
  if (facts.status != Status::online) {
    start_member(out, "status");
    append_json_string(out, name_of(facts.status));
  }
  if (facts.announced != facts.status) {
    start_member(out, "told");
    append_json_string(out, name_of(facts.announced));
  }
  append_flag(out, "fault", facts.at_fault);
}

void append_traits(std::string& out, const Traits& traits) {
  if (traits.ttl) {
    start_member(out, "ttl");
    append_json(out, std::int64_t{traits.ttl.code()});
  }
  append_flag(out, "listed", traits.listed);
  append_flag(out, "pinged", traits.pinged);
  append_flag(out, "quiet", traits.may_be_quiet);
}

std::string encode_facts(const DeviceFacts& facts, const std::vector<ReadingFacts>& readings,
                         const std::string& notes, std::int64_t at) {
  std::string out;
  if (!facts.last_heard) {
    start_member(out, "heard");
    out += "null";
  } else if (!facts.last_heard->is_known()) {
    start_member(out, "heard");
    append_moment(out, *facts.last_heard, at);
  }
  if (facts.first_known) {
    start_member(out, "first");
    append_moment(out, *facts.first_known, at);
  }
  if (facts.offline != OfflineMark::none) {
    start_member(out, "offline");
    append_json_string(out, facts.offline == OfflineMark::announced ? "announced" : "bridge");
  }
  if (!facts.bridge.empty()) {
    start_member(out, "bridge");
    append_json_string(out, facts.bridge);
  }
  append_flag(out, "held", facts.held);
  append_flag(out, "placeholder", facts.placeholder);
  append_flag(out, "presumed", facts.presumed_online);
  append_flag(out, "asleep", facts.asleep);
  append_status(out, facts, at);
  append_traits(out, facts.traits);
  append_reading_facts(out, readings);
  if (!notes.empty()) {
    start_member(out, "notes");
    out += notes;
  }
  return out + '}';
}

}  // namespace

Row RowEncoder::encode(const DeviceView& device) {
  names_.clear();
  values_.clear();
  moments_.clear();
  reading_facts_.clear();
  device.for_each_reading([this](const Reading& reading) {
    start_item(names_);
    append_json_string(names_, reading.name);
    start_item(values_);
    append_value(values_, reading.value);
    moments_.push_back(reading.stamp.measured);
    reading_facts_.push_back(reading.facts);
  });
  names_ += moments_.empty() ? "" : "]";
  values_ += moments_.empty() ? "[]" : "]";

  // Usually all of a device's readings were measured when it was last heard. With that instant as
  // the row's base time, the `times` column stays empty.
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
          .facts = encode_facts(facts, reading_facts_, encode_notes(device), at)};
}

}  // namespace edgestate::snapshot
