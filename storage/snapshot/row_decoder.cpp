#include "storage/snapshot/row_decoder.hpp"

#include <simdjson.h>

#include <algorithm>
#include <array>
#include <utility>

namespace edgestate::snapshot {
namespace {

using Json = simdjson::dom::element;
using JsonType = simdjson::dom::element_type;

/// Keeps sums of times far from overflowing.
Duration checked_time(std::int64_t milliseconds) {
  constexpr Duration most = 100 * forever;
  if (milliseconds > most.count() || milliseconds < -most.count()) {
    throw simdjson::simdjson_error(simdjson::NUMBER_OUT_OF_RANGE);
  }
  return Duration{milliseconds};
}

Value decode_value(Json json) {
  switch (json.type()) {
    case JsonType::BOOL:
      return json.get_bool().value();
    case JsonType::INT64:
      return json.get_int64().value();
    case JsonType::UINT64:
      return json.get_uint64().value();
    case JsonType::DOUBLE:
      return json.get_double().value();
    case JsonType::ARRAY:
      return JsonArray{json.at(0).get_string().value()};
    default:
      return json.get_string().value();
  }
}

Moment decode_moment(Json json, BootTime at) {
  if (json.is_int64()) {
    return Moment::known(at + checked_time(json.get_int64()));
  }
  if (const auto date = json["date"]; date.error() == simdjson::SUCCESS) {
    return Moment::dated(WallTime{checked_time(date.get_int64())});
  }
  return Moment::unknown(at + checked_time(json["learnt"].get_int64()));
}

void decode_times(Json json, BootTime at, std::vector<FieldChange>& readings) {
  if (!json.is_array()) {
    const Moment shared = decode_moment(json, at);
    for (FieldChange& reading : readings) {
      reading.measured = shared;
    }
    return;
  }
  const simdjson::dom::array moments = json.get_array();
  if (moments.size() != readings.size()) {
    throw simdjson::simdjson_error(simdjson::INDEX_OUT_OF_BOUNDS);
  }
  auto reading = readings.begin();
  for (const Json moment : moments) {
    (reading++)->measured = decode_moment(moment, at);
  }
}

/// Gives `take` each number of the array with its position. There must be `count` of them.
template <typename Take>
void decode_numbers(simdjson::dom::array numbers, std::size_t count, Take take) {
  if (numbers.size() != count) {
    throw simdjson::simdjson_error(simdjson::INDEX_OUT_OF_BOUNDS);
  }
  std::size_t position = 0;
  for (const Json number : numbers) {
    take(position++, static_cast<std::uint32_t>(number.get_uint64().value()));
  }
}

Status decode_status(Json json) {
  for (const Status status : {Status::online, Status::silent, Status::offline, Status::missing}) {
    if (name_of(status) == json.get_string().value()) {
      return status;
    }
  }
  throw simdjson::simdjson_error(simdjson::INCORRECT_TYPE);
}

void decode_reading_facts(std::string_view key, Json value, LoggedDevice& device) {
  device.reading_facts.resize(device.readings.size());
  decode_numbers(value, device.readings.size(), [&](std::size_t position, std::uint32_t number) {
    ReadingFacts& reading = device.reading_facts[position];
    if (key == "replays") {
      reading.last_replay = number;
    } else if (key == "ttls") {
      reading.default_ttl = CompactTtl::from_code(number);
    } else if (key == "ended") {
      reading.ended = number != 0;
    } else {
      reading.unavailable = number != 0;
    }
  });
}

/// The member that a key of `true` sets, or null if the key is not such a one.
bool* flag_named(std::string_view key, DeviceFacts& facts) {
  const std::array<std::pair<std::string_view, bool*>, 8> flags{{
      {"held", &facts.held},
      {"placeholder", &facts.placeholder},
      {"presumed", &facts.presumed_online},
      {"asleep", &facts.asleep},
      {"fault", &facts.at_fault},
      {"listed", &facts.traits.listed},
      {"pinged", &facts.traits.pinged},
      {"quiet", &facts.traits.may_be_quiet},
  }};
  const auto* found = std::ranges::find(flags, key, &std::pair<std::string_view, bool*>::first);
  return found == flags.end() ? nullptr : found->second;
}

void decode_facts(simdjson::dom::object json, BootTime at, LoggedDevice& device) {
  DeviceFacts& facts = device.facts;
  std::optional<Status> told;
  for (const auto [key, value] : json) {
    if (key == "s") {
      facts.since = decode_moment(value, at);
    } else if (key == "g") {
      decode_numbers(value, facts.rhythm.size(), [&](std::size_t position, std::uint32_t number) {
        facts.rhythm[position] = static_cast<std::uint16_t>(number);
      });
    } else if (key == "status") {
      facts.status = decode_status(value);
    } else if (key == "told") {
      told = decode_status(value);
    } else if (key == "first") {
      facts.first_known = decode_moment(value, at);
    } else if (key == "ttl") {
      facts.traits.ttl =
          CompactTtl::from_code(static_cast<std::uint32_t>(value.get_uint64().value()));
    } else if (key == "replays" || key == "ttls" || key == "ended" || key == "unavailable") {
      decode_reading_facts(key, value, device);
    } else if (key == "heard") {
      facts.last_heard = value.is_null() ? std::nullopt : std::optional(decode_moment(value, at));
    } else if (key == "idle") {
      facts.idle_since = at + checked_time(value.get_int64());
    } else if (key == "offline") {
      const bool with_bridge = value.get_string().value() == "bridge";
      facts.offline = with_bridge ? OfflineMark::with_bridge : OfflineMark::announced;
    } else if (key == "bridge") {
      facts.bridge = value.get_string();
    } else if (bool* flag = flag_named(key, facts)) {
      *flag = value.get_bool();
    } else if (key == "notes") {
      const simdjson::dom::object notes = value.get_object();
      for (const auto note : notes) {
        device.notes.push_back({note.key, note.value.get_string().value(), true});
      }
    }
  }
  facts.announced = told.value_or(facts.status);
}

}  // namespace

// One for each column, as parsed text lives in its parser.
struct RowDecoder::Parsers {
  /// Most rows have the names of the row before.
  simdjson::dom::array parse_names(const std::string& text) {
    if (text != parsed_text || parsed_text.empty()) {
      parsed_text.clear();
      parsed_names = names.parse(text).get_array();
      parsed_text = text;
    }
    return parsed_names;
  }

  std::string parsed_text;
  simdjson::dom::array parsed_names;
  simdjson::dom::parser names;
  simdjson::dom::parser values;
  simdjson::dom::parser times;
  simdjson::dom::parser facts;
};

RowDecoder::RowDecoder() : parsers_(std::make_unique<Parsers>()) {}

RowDecoder::~RowDecoder() = default;

bool RowDecoder::decode(const Row& row, LoggedDevice& device) {
  try {
    const BootTime at{checked_time(row.at)};
    device.id = row.device;
    device.facts = {.last_heard = Moment::known(at)};
    device.readings.clear();
    device.notes.clear();
    device.reading_facts.clear();

    const simdjson::dom::array names = parsers_->parse_names(row.names);
    const simdjson::dom::array values = parsers_->values.parse(row.values).get_array();
    if (names.size() != values.size()) {
      return false;
    }
    auto name = names.begin();
    for (const Json value : values) {
      device.readings.push_back({(*name).get_string(), decode_value(value), Moment::known(at)});
      ++name;
    }
    if (!row.times.empty()) {
      decode_times(parsers_->times.parse(row.times), at, device.readings);
    }
    if (!row.facts.empty()) {
      decode_facts(parsers_->facts.parse(row.facts).get_object(), at, device);
    }
    return true;
  } catch (const simdjson::simdjson_error& error) {
    if (error.error() == simdjson::MEMALLOC) {
      throw std::bad_alloc();
    }
    return false;
  }
}

}  // namespace edgestate::snapshot
