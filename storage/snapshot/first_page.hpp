#pragma once

#include <filesystem>
#include <vector>

namespace edgestate::snapshot {

/// Reads the file, replacing its first page with that of a new snapshot file. Returns nothing if
/// the second page does not look like a snapshot's.
///
/// SQLite reads nothing of a file whose first page is damaged. That page is written often, and all
/// that a reader needs of it is the same in every file.
std::vector<unsigned char> read_with_new_first_page(const std::filesystem::path& path);

}  // namespace edgestate::snapshot
