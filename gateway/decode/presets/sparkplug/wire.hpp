#pragma once

#include <cstdint>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/live/time.hpp"

/// Sparkplug B's protobuf messages. Reading throws `Rejection` if they are malformed.
namespace edgestate::decode::sparkplug {

/// The fields of a metric that can hold its value, by their numbers.
enum class Slot : std::uint8_t {
  none = 0,
  int32 = 10,
  int64 = 11,
  float32 = 12,
  float64 = 13,
  boolean = 14,
  string = 15,
  bytes = 16,
  dataset = 17,
  instance = 18,
};

struct Metric {
  std::string_view name;
  std::optional<std::uint64_t> alias;
  std::optional<std::uint64_t> timestamp;
  std::uint32_t datatype = 0;
  bool is_historical = false;
  bool is_null = false;
  /// False if its `Quality` property is anything but good.
  bool is_good = true;
  /// Its `engUnit` property.
  std::string_view unit;
  Slot slot = Slot::none;
  /// The slot's content is in one of these.
  std::uint64_t bits = 0;
  std::string_view bytes;
};

/// A payload or a template, with its metrics still encoded.
struct Envelope {
  std::pmr::vector<std::string_view> metrics;
  std::optional<std::uint64_t> timestamp;
  /// Counts the messages of a node and its devices, modulo 256.
  std::optional<std::uint8_t> seq;
  bool is_compressed = false;
  bool is_definition = false;
};

Envelope read_payload(std::string_view bytes, std::pmr::memory_resource* arena);
Envelope read_template(std::string_view bytes, std::pmr::memory_resource* arena);
Metric read_metric(std::string_view bytes);

/// The command that makes a node send its births again.
std::string rebirth_request(WallTime now);

}  // namespace edgestate::decode::sparkplug
