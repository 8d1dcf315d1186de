#include "storage/snapshot/row_decoder.hpp"

#include <simdjson.h>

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

void decode_facts(simdjson::dom::object json, BootTime at, LoggedDevice& device) {
  DeviceFacts& facts = device.facts;
  for (const auto [key, value] : json) {
    if (key == "heard") {
      facts.last_heard = value.is_null() ? std::nullopt : std::optional(decode_moment(value, at));
    } else if (key == "idle") {
      facts.idle_since = at + checked_time(value.get_int64());
    } else if (key == "offline") {
      const bool with_bridge = value.get_string().value() == "bridge";
      facts.offline = with_bridge ? OfflineMark::with_bridge : OfflineMark::announced;
    } else if (key == "bridge") {
      facts.bridge = value.get_string();
    } else if (key == "held") {
      facts.held = value.get_bool();
    } else if (key == "placeholder") {
      facts.placeholder = value.get_bool();
    } else if (key == "notes") {
      const simdjson::dom::object notes = value.get_object();
      for (const auto note : notes) {
        device.notes.push_back({note.key, note.value.get_string().value(), true});
      }
    }
  }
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
