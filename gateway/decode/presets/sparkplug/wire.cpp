#include "gateway/decode/presets/sparkplug/wire.hpp"

#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "gateway/decode/verdict.hpp"

namespace edgestate::decode::sparkplug {
namespace {

using protozero::pbf_wire_type;

constexpr std::uint32_t varint(std::uint32_t field) {
  return protozero::tag_and_type(field, pbf_wire_type::varint);
}

constexpr std::uint32_t delimited(std::uint32_t field) {
  return protozero::tag_and_type(field, pbf_wire_type::length_delimited);
}

std::string_view get_bytes(protozero::pbf_reader& reader) {
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

/// `read` takes the reader's field, or returns false to have it skipped.
template <typename Read>
void for_each_field(std::string_view bytes, Read read) {
  try {
    protozero::pbf_reader reader(bytes.data(), bytes.size());
    while (reader.next()) {
      if (!read(reader)) {
        reader.skip();
      }
    }
  } catch (const protozero::exception&) {
    throw Rejection("the payload is not Sparkplug B protobuf: it is malformed or cut short");
  }
}

bool read_slot(protozero::pbf_reader& reader, Metric& metric) {
  const auto slot = static_cast<Slot>(reader.tag());
  switch (reader.tag_and_type()) {
    case varint(10):
      metric.bits = reader.get_uint32();
      break;
    case varint(11):
    case varint(14):
      metric.bits = reader.get_uint64();
      break;
    case protozero::tag_and_type(12, pbf_wire_type::fixed32):
      metric.bits = reader.get_fixed32();
      break;
    case protozero::tag_and_type(13, pbf_wire_type::fixed64):
      metric.bits = reader.get_fixed64();
      break;
    case delimited(15):
    case delimited(16):
    case delimited(17):
    case delimited(18):
      metric.bytes = get_bytes(reader);
      break;
    default:
      return false;
  }
  metric.slot = slot;
  return true;
}

/// The encoded value of the property with this key, in a set whose keys and values are in step.
std::optional<std::string_view> find_property(std::string_view set, std::string_view key) {
  std::optional<std::size_t> position;
  std::size_t keys = 0;
  for_each_field(set, [&](protozero::pbf_reader& reader) {
    if (reader.tag_and_type() != delimited(1)) {
      return false;
    }
    position = get_bytes(reader) == key ? keys : position;
    ++keys;
    return true;
  });
  std::optional<std::string_view> value;
  std::size_t values = 0;
  for_each_field(position ? set : "", [&](protozero::pbf_reader& reader) {
    if (reader.tag_and_type() != delimited(2) || values++ != position) {
      return false;
    }
    value = get_bytes(reader);
    return true;
  });
  return value;
}

bool has_good_quality(std::string_view properties) {
  constexpr std::uint64_t good = 192;
  std::uint64_t quality = good;
  for_each_field(find_property(properties, "Quality").value_or(""),
                 [&](protozero::pbf_reader& reader) {
                   const bool is_integer =
                       reader.tag_and_type() == varint(3) || reader.tag_and_type() == varint(4);
                   if (is_integer) {
                     quality = reader.get_uint64();
                   }
                   return is_integer;
                 });
  return quality == good;
}

void read_properties(std::string_view properties, Metric& metric) {
  metric.is_good = has_good_quality(properties);
  for_each_field(find_property(properties, "engUnit").value_or(""),
                 [&](protozero::pbf_reader& reader) {
                   const bool is_text = reader.tag_and_type() == delimited(8);
                   if (is_text) {
                     metric.unit = get_bytes(reader);
                   }
                   return is_text;
                 });
}

}  // namespace

Envelope read_payload(std::string_view bytes, std::pmr::memory_resource* arena) {
  Envelope payload{.metrics = std::pmr::vector<std::string_view>(arena)};
  for_each_field(bytes, [&payload](protozero::pbf_reader& reader) {
    switch (reader.tag_and_type()) {
      case varint(1):
        payload.timestamp = reader.get_uint64();
        return true;
      case delimited(2):
        payload.metrics.push_back(get_bytes(reader));
        return true;
      case varint(3):
        payload.seq = static_cast<std::uint8_t>(reader.get_uint64());
        return true;
      case delimited(4):
        payload.is_compressed = get_bytes(reader) == "SPBV1.0_COMPRESSED";
        return true;
      default:
        return false;
    }
  });
  return payload;
}

Envelope read_template(std::string_view bytes, std::pmr::memory_resource* arena) {
  Envelope instance{.metrics = std::pmr::vector<std::string_view>(arena)};
  for_each_field(bytes, [&instance](protozero::pbf_reader& reader) {
    switch (reader.tag_and_type()) {
      case delimited(2):
        instance.metrics.push_back(get_bytes(reader));
        return true;
      case varint(5):
        instance.is_definition = reader.get_uint64() != 0;
        return true;
      default:
        return false;
    }
  });
  return instance;
}

Metric read_metric(std::string_view bytes) {
  Metric metric;
  for_each_field(bytes, [&metric](protozero::pbf_reader& reader) {
    switch (reader.tag_and_type()) {
      case delimited(1):
        metric.name = get_bytes(reader);
        return true;
      case varint(2):
        metric.alias = reader.get_uint64();
        return true;
      case varint(3):
        metric.timestamp = reader.get_uint64();
        return true;
      case varint(4):
        metric.datatype = reader.get_uint32();
        return true;
      // Not get_bool, which looks at a byte before it checks that there is one.
      case varint(5):
        metric.is_historical = reader.get_uint64() != 0;
        return true;
      case varint(7):
        metric.is_null = reader.get_uint64() != 0;
        return true;
      case delimited(9):
        read_properties(get_bytes(reader), metric);
        return true;
      default:
        return read_slot(reader, metric);
    }
  });
  return metric;
}

std::string rebirth_request(WallTime now) {
  constexpr std::uint32_t boolean_datatype = 11;
  const auto timestamp = static_cast<std::uint64_t>(now.time_since_epoch().count());
  std::string metric;
  protozero::pbf_writer metric_writer(metric);
  metric_writer.add_string(1, "Node Control/Rebirth");
  metric_writer.add_uint64(3, timestamp);
  metric_writer.add_uint32(4, boolean_datatype);
  metric_writer.add_bool(static_cast<std::uint32_t>(Slot::boolean), true);

  std::string payload;
  protozero::pbf_writer payload_writer(payload);
  payload_writer.add_uint64(1, timestamp);
  payload_writer.add_message(2, metric);
  return payload;
}

}  // namespace edgestate::decode::sparkplug
