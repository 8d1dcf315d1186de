#include "storage/snapshot/first_page.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>
#include <new>
#include <utility>

#include "storage/snapshot/database.hpp"
#include "storage/snapshot/format.hpp"

namespace edgestate::snapshot {
namespace {

// From SQLite's file format. The second page is a pointer map, which starts with a five-byte entry
// for each root page.
constexpr std::size_t page_count_offset = 28;
constexpr std::size_t page_count_bytes = 4;
constexpr std::size_t root_entry_bytes = 5;

/// The start of a new snapshot file: its first page, and the root entries of its pointer map.
std::vector<unsigned char> start_of_new_file(std::uint32_t version, std::size_t page_size) {
  Database database(":memory:", SQLITE_OPEN_READWRITE, nullptr);
  create_bare_schema(database, version, page_size);
  const auto roots = static_cast<std::size_t>(database.integer("PRAGMA page_count") - 2);
  const std::unique_ptr<unsigned char, void (*)(void*)> image(
      sqlite3_serialize(database.handle(), "main", nullptr, 0), sqlite3_free);
  if (!image) {
    throw std::bad_alloc();
  }
  return {image.get(), image.get() + page_size + roots * root_entry_bytes};
}

/// The file's first `bytes` bytes. The first page, and whatever cannot be read, is left as zeros.
std::vector<unsigned char> start_of(const std::filesystem::path& path, std::size_t page_size,
                                    std::size_t bytes) {
  std::vector<unsigned char> content(bytes);
  std::ifstream(path, std::ios::binary)
      .seekg(static_cast<std::streamoff>(page_size))
      .read(reinterpret_cast<char*>(content.data() + page_size),
            static_cast<std::streamsize>(bytes - page_size));
  return content;
}

}  // namespace

std::vector<unsigned char> read_with_new_first_page(const std::filesystem::path& path) {
  const auto size = static_cast<std::size_t>(std::filesystem::file_size(path));
  // Each version has the root pages of the one before, and more.
  constexpr std::array<std::pair<std::uint32_t, std::size_t>, 3> layouts{
      {{2, page_bytes}, {2, page_bytes_of_format_1}, {1, page_bytes_of_format_1}}};
  for (const auto& [version, page_size] : layouts) {
    const auto second_page = static_cast<std::ptrdiff_t>(page_size);
    const std::vector<unsigned char> expected = start_of_new_file(version, page_size);
    const std::vector<unsigned char> found = start_of(path, page_size, expected.size());
    if (size >= expected.size() &&
        std::equal(found.begin() + second_page, found.end(), expected.begin() + second_page)) {
      std::vector<unsigned char> content = start_of(path, page_size, size);
      std::copy_n(expected.begin(), page_size, content.begin());
      // With no count of pages, SQLite goes by the file's size.
      std::fill_n(content.begin() + page_count_offset, page_count_bytes, 0);
      return content;
    }
  }
  return {};
}

}  // namespace edgestate::snapshot
