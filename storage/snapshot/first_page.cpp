#include "storage/snapshot/first_page.hpp"

#include <sqlite3.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <new>

#include "storage/snapshot/database.hpp"
#include "storage/snapshot/format.hpp"

namespace edgestate::snapshot {
namespace {

// From SQLite's file format. The second page starts with five bytes on each table's root page.
constexpr std::size_t page_count_offset = 28;
constexpr std::size_t page_count_bytes = 4;
constexpr std::size_t root_entries_bytes = std::size_t{3} * 5;

std::vector<unsigned char> start_of_new_file(std::size_t bytes) {
  Database database(":memory:", SQLITE_OPEN_READWRITE, nullptr);
  create_schema(database);
  const std::unique_ptr<unsigned char, void (*)(void*)> image(
      sqlite3_serialize(database.handle(), "main", nullptr, 0), sqlite3_free);
  if (!image) {
    throw std::bad_alloc();
  }
  return {image.get(), image.get() + bytes};
}

/// What cannot be read is left as zeros.
std::vector<unsigned char> start_of(const std::filesystem::path& path, std::size_t bytes) {
  std::vector<unsigned char> content(bytes);
  std::ifstream(path, std::ios::binary)
      .seekg(page_bytes)
      .read(reinterpret_cast<char*>(content.data() + page_bytes),
            static_cast<std::streamsize>(bytes - page_bytes));
  return content;
}

}  // namespace

std::vector<unsigned char> read_with_new_first_page(const std::filesystem::path& path) {
  constexpr std::size_t telling_bytes = page_bytes + root_entries_bytes;
  const std::vector<unsigned char> expected = start_of_new_file(telling_bytes);
  const std::vector<unsigned char> found = start_of(path, telling_bytes);
  const auto size = static_cast<std::size_t>(std::filesystem::file_size(path));
  if (size < telling_bytes ||
      !std::equal(found.begin() + page_bytes, found.end(), expected.begin() + page_bytes)) {
    return {};
  }
  std::vector<unsigned char> content = start_of(path, size);
  std::copy_n(expected.begin(), page_bytes, content.begin());
  // With no count of pages, SQLite goes by the file's size.
  std::fill_n(content.begin() + page_count_offset, page_count_bytes, 0);
  return content;
}

}  // namespace edgestate::snapshot
