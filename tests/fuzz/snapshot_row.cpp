// An input is a row of the device log: its id, time, names, values, times and facts, one to a line.

#include <charconv>
#include <chrono>
#include <string>

#include "fuzzer.hpp"
#include "storage/live/store.hpp"
#include "storage/snapshot/row_decoder.hpp"

namespace edgestate::snapshot {
namespace {

Row row_of(std::string_view input) {
  Row row;
  row.device = take_until(input, "\n");
  const std::string_view at = take_until(input, "\n");
  std::from_chars(at.data(), at.data() + at.size(), row.at);
  row.names = take_until(input, "\n");
  row.values = take_until(input, "\n");
  row.times = take_until(input, "\n");
  row.facts = input;
  return row;
}

void run_row(std::string_view input) {
  const Row row = row_of(input);
  RowDecoder decoder;
  LoggedDevice device;
  if (!decoder.decode(row, device)) {
    return;
  }
  for (const FieldChange& reading : device.readings) {
    require(reading.value && reading.measured, "a reading has a value and a time");
  }
  require(device.reading_facts.empty() || device.reading_facts.size() == device.readings.size(),
          "facts are there for all readings or none");

  const BootTime now{std::chrono::hours{1}};
  Store store({.max_memory = limits::least_memory}, now, /*seed=*/1);
  const Outcome outcome = store.restore({.id = device.id,
                                         .facts = device.facts,
                                         .readings = device.readings,
                                         .notes = device.notes,
                                         .reading_facts = device.reading_facts},
                                        now);
  require(outcome == Outcome::applied || !store.find(device.id, now, Scope::stored),
          "a device that is refused leaves nothing behind");
  while (store.maintain(now)) {
  }
  store.verify();
}

}  // namespace
}  // namespace edgestate::snapshot

void fuzz(std::string_view input) {
  edgestate::snapshot::run_row(input);
}
