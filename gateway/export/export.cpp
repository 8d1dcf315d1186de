#include "gateway/export/export.hpp"

#include <algorithm>
#include <cerrno>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "gateway/core/escaping.hpp"
#include "gateway/core/text.hpp"
#include "storage/snapshot/log_reader.hpp"
#include "storage/snapshot/snapshotter.hpp"

namespace edgestate {
namespace {

using snapshot::Boot;
using snapshot::LoggedDevice;
using snapshot::LogReader;

/// By the clock of the boot that saved it, which is null if the file has lost it. Empty if unknown.
std::string date_text(std::optional<Moment> moment, const Boot* boot) {
  if (moment && moment->kind() == Moment::Kind::dated) {
    return format_time(moment->wall_time());
  }
  if (moment && moment->is_known() && boot != nullptr) {
    return format_time(WallTime{moment->since_epoch() + boot->wall_offset});
  }
  return {};
}

std::string date_json(std::optional<Moment> moment, const Boot* boot) {
  const std::string date = date_text(moment, boot);
  return date.empty() ? "null" : '"' + date + '"';
}

std::string device_json(const LoggedDevice& device, const Boot* boot) {
  std::string out = R"({"id":)";
  append_json_string(out, device.id);
  out += R"(,"last_seen":)" + date_json(device.facts.last_heard, boot);
  out += R"(,"offline":)";
  append_json(out, device.facts.offline != OfflineMark::none);
  out += R"(,"readings":{)";
  const char* separator = "";
  for (const FieldChange& reading : device.readings) {
    out += std::exchange(separator, ",");
    append_json_string(out, reading.name);
    out += R"(:{"value":)";
    append_json(out, *reading.value);
    out += R"(,"measured_at":)" + date_json(reading.measured, boot) + '}';
  }
  return json_without_controls(out + "}}");
}

std::string value_cell(const Value& value) {
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    return csv_text_cell(*text);
  }
  if (const auto* array = std::get_if<JsonArray>(&value)) {
    return csv_text_cell(array->json);
  }
  std::string cell;
  append_json(cell, value);
  return cell;
}

std::string device_csv(const LoggedDevice& device, const Boot* boot) {
  const std::string id = csv_text_cell(device.id);
  std::string out;
  for (const FieldChange& reading : device.readings) {
    out += id + ',' + csv_text_cell(reading.name) + ',' + value_cell(*reading.value) + ',';
    out += date_text(reading.measured, boot) + "\r\n";
  }
  return out;
}

struct Layout {
  std::string_view start;
  std::string (*device)(const LoggedDevice&, const Boot*);
  std::string_view before_first;
  std::string_view before_others;
  std::string_view end;
};

constexpr Layout json_layout{R"({"devices":[)", device_json, "\n", ",\n", "\n]}\n"};
constexpr Layout csv_layout{"device,field,value,measured_at\r\n", device_csv, "", "", ""};

/// Each device's id and row.
std::vector<std::pair<std::string, std::int64_t>> list_devices(LogReader& log) {
  std::vector<std::pair<std::string, std::int64_t>> devices;
  log.for_each_device([&](const LogReader::Entry& entry) {
    if (!entry.device.facts.placeholder) {
      devices.emplace_back(entry.device.id, entry.number);
    }
    return true;
  });
  std::ranges::sort(devices);
  return devices;
}

[[noreturn]] void fail_to_write() {
  throw std::system_error(errno, std::generic_category(), "cannot write the export");
}

void write_text(std::FILE* out, std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), out) != text.size()) {
    fail_to_write();
  }
}

}  // namespace

void export_snapshot(const std::filesystem::path& path, ExportFormat format, std::FILE* out) {
  LogReader log(path);
  const auto devices = list_devices(log);
  if (log.damage() && devices.empty()) {
    throw SnapshotError(path.string() + " is corrupt, or no snapshot file (" +
                        printable(*log.damage()) + "), and no device can be read from it");
  }

  const Layout& layout = format == ExportFormat::json ? json_layout : csv_layout;
  write_text(out, layout.start);
  std::uint64_t written = 0;
  for (const auto& [id, row] : devices) {
    if (const LogReader::Entry* entry = log.read(row)) {
      write_text(out, written++ == 0 ? layout.before_first : layout.before_others);
      write_text(out, layout.device(entry->device, log.boot(entry->boot)));
    }
  }
  write_text(out, layout.end);
  if (std::fflush(out) != 0) {
    fail_to_write();
  }
  if (log.damage()) {
    throw SnapshotError(path.string() + " is corrupt (" + printable(*log.damage()) +
                        "); devices that could be exported: " + std::to_string(written));
  }
}

}  // namespace edgestate
