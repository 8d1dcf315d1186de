#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/client/describe.hpp"

namespace edgestate::client {

enum class ListFormat : std::uint8_t { table, json, csv };

/// From the flags `--json` and `--csv`. Throws a usage `Failure` if both are given.
ListFormat list_format(bool json, bool csv);

/// How one kind of list is printed. Its items are JSON objects.
struct ListLayout {
  /// Such as "outages". JSON output is `{"outages":[…]}`, and an empty table is "no outages".
  std::string_view name;
  /// The members of an item that make the columns of the CSV.
  std::vector<std::string_view> csv_columns;
  std::vector<std::string_view> table_heading;
  /// Take the device's text with `text_at`, which makes it safe for a terminal.
  std::vector<Cell> (*table_row)(Json item);
};

/// Prints a list as a table for people, as JSON or as CSV. JSON and CSV are printed as they come,
/// and are safe for a terminal and a spreadsheet whatever text the items hold.
class ListPrinter {
 public:
  ListPrinter(ListLayout layout, ListFormat format);

  void add(Json item);
  void finish();

 private:
  std::string opening() const;

  ListLayout layout_;
  ListFormat format_;
  std::size_t items_ = 0;
  std::vector<std::vector<Cell>> rows_;
};

}  // namespace edgestate::client
