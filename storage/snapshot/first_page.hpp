#pragma once

#include <filesystem>
#include <vector>

namespace edgestate::snapshot {

/// The file's bytes behind the first page of a new snapshot file, or none if it never was one.
///
/// SQLite reads nothing of a file whose first page is damaged. That page is written often, and all
/// that a reader needs of it is the same in every file.
std::vector<unsigned char> read_with_new_first_page(const std::filesystem::path& path);

}  // namespace edgestate::snapshot
