#include "gateway/cli/known_configs.hpp"

#include <cerrno>
#include <fstream>
#include <string>
#include <system_error>

#include "gateway/decode/discovery/configs_id.hpp"
#include "storage/snapshot/log_reader.hpp"

namespace edgestate {

void copy_saved_configs(const std::filesystem::path& file, Store& store, BootTime now) {
  snapshot::LogReader log(file);
  log.for_each_device([&](snapshot::LogReader::Entry& entry) {
    snapshot::LoggedDevice& saved = entry.device;
    if (saved.id.find(decode::discovery::configs_mark) == std::string_view::npos) {
      return true;
    }
    std::erase_if(saved.notes, [](const NoteChange& note) {
      return note.key != decode::discovery::configs_note;
    });
    const Receipt receipt =
        store.observe({.device = saved.id, .evidence = Evidence::none, .notes = saved.notes}, now);
    if (receipt.outcome != Outcome::applied) {
      throw std::runtime_error(std::string(describe(receipt.outcome)));
    }
    return true;
  });
}

void replay_configs(const std::filesystem::path& file, Ingest& ingest, BootTime now) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    // Other topics may hold spaces, so only the end of a config's topic can be told.
    constexpr std::string_view topic_end = "/config ";
    if (const std::size_t found = line.find(topic_end); found != std::string::npos) {
      const std::string_view text = line;
      ingest.take({.topic = text.substr(0, found + topic_end.size() - 1),
                   .payload = text.substr(found + topic_end.size()),
                   .replayed = true,
                   .arrived = now});
    }
  }
  if (!lines.eof()) {
    throw std::system_error(errno, std::generic_category(), "cannot read " + file.string());
  }
}

}  // namespace edgestate
