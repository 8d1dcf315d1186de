#include "storage/snapshot/read_ahead.hpp"

#include <future>
#include <memory>
#include <memory_resource>
#include <vector>

namespace edgestate::snapshot {
namespace {

/// Devices from the log, with their own copy of their text.
class Chunk {
 public:
  /// Reads devices from the row after `after` on, until it is full or the log ends.
  Chunk(LogReader& log, std::int64_t after) {
    // Enough work to be worth a thread.
    constexpr std::size_t most_bytes = std::size_t{1} << 20;
    std::size_t bytes = 0;
    const auto add = [&](const LogReader::Entry& entry) {
      bytes += sizeof entry + entry.bytes + entry.device.readings.size() * sizeof(FieldChange);
      keep_text(entries_.emplace_back(entry).device);
      return bytes < most_bytes;
    };
    log.for_each_device(add, after);
  }

  std::vector<LogReader::Entry>& entries() { return entries_; }

 private:
  void keep(std::string_view& text) {
    auto* const copy = static_cast<char*>(texts_.allocate(text.size(), 1));
    text = {copy, text.copy(copy, text.size())};
  }

  void keep_text(LoggedDevice& device) {
    keep(device.id);
    keep(device.facts.bridge);
    for (FieldChange& reading : device.readings) {
      keep(reading.name);
      if (auto* text = std::get_if<std::string_view>(&reading.value.value())) {
        keep(*text);
      } else if (auto* array = std::get_if<JsonArray>(&reading.value.value())) {
        keep(array->json);
      }
    }
    for (NoteChange& note : device.notes) {
      keep(note.key);
      keep(note.bytes.value());
    }
  }

  std::pmr::monotonic_buffer_resource texts_;
  std::vector<LogReader::Entry> entries_;
};

}  // namespace

bool read_ahead(LogReader& log, const std::function<bool(LogReader::Entry&)>& visit) {
  const auto read_after = [&log](std::int64_t row) {
    return std::make_unique<Chunk>(log, row);
  };
  std::unique_ptr<Chunk> chunk = read_after(0);
  while (!chunk->entries().empty()) {
    // Its destructor waits for the thread, so `log` is the caller's again on any return.
    auto next = std::async(std::launch::async, read_after, chunk->entries().back().number);
    for (LogReader::Entry& entry : chunk->entries()) {
      if (!visit(entry)) {
        return false;
      }
    }
    chunk = next.get();
  }
  return true;
}

}  // namespace edgestate::snapshot
