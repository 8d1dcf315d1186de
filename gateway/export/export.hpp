#pragma once

#include <cstdint>
#include <cstdio>
#include <filesystem>

namespace edgestate {

enum class ExportFormat : std::uint8_t { json, csv };

/// Prints the devices of the file's last finished snapshot, in id order, and changes nothing.
///
/// Throws if the file cannot be read or `out` written. For a damaged file it throws only after
/// printing what is intact.
void export_snapshot(const std::filesystem::path& path, ExportFormat format, std::FILE* out);

}  // namespace edgestate
