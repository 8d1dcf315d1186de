#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "storage/live/device_view.hpp"
#include "storage/snapshot/format.hpp"

namespace edgestate::snapshot {

/// A device read from the log. Its times are on the clock of the boot that saved it.
struct LoggedDevice {
  std::string_view id;
  DeviceFacts facts;
  /// Each with a value and a time.
  std::vector<FieldChange> readings;
  std::vector<NoteChange> notes;
  /// Empty, or one for each reading.
  std::vector<ReadingFacts> reading_facts;
};

class RowDecoder {
 public:
  RowDecoder();
  ~RowDecoder();

  /// Returns whether the row is well formed. The device's text is valid while the row is, and until
  /// the next call.
  bool decode(const Row& row, LoggedDevice& device);

 private:
  struct Parsers;
  std::unique_ptr<Parsers> parsers_;
};

}  // namespace edgestate::snapshot
