#include "gateway/client/listing.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <utility>

#include "gateway/client/failure.hpp"
#include "gateway/core/escaping.hpp"

namespace edgestate::client {
namespace {

/// Numbers stay bare, so that a spreadsheet takes a negative one as a number.
std::string csv_cell(Json item, std::string_view column) {
  Json value;
  if (item[column].get(value) != simdjson::SUCCESS || value.is_null()) {
    return "";
  }
  if (value.is_number() || value.is_bool()) {
    return simdjson::minify(value);
  }
  return csv_text_cell(value.is_string() ? std::string(value) : simdjson::minify(value));
}

std::string csv_row(Json item, const std::vector<std::string_view>& columns) {
  std::vector<std::string> cells;
  cells.reserve(columns.size());
  for (const std::string_view column : columns) {
    cells.push_back(csv_cell(item, column));
  }
  return fmt::format("{}\r\n", fmt::join(cells, ","));
}

}  // namespace

ListFormat list_format(bool json, bool csv) {
  if (json && csv) {
    throw Failure(Exit::usage, "give --json or --csv, not both");
  }
  if (json) {
    return ListFormat::json;
  }
  return csv ? ListFormat::csv : ListFormat::table;
}

ListPrinter::ListPrinter(ListLayout layout, ListFormat format)
    : layout_(std::move(layout)), format_(format), rows_(1) {
  for (const std::string_view title : layout_.table_heading) {
    rows_.front().push_back({std::string(title), Colour::faint});
  }
}

void ListPrinter::add(Json item) {
  const bool first = items_++ == 0;
  switch (format_) {
    case ListFormat::table:
      rows_.push_back(layout_.table_row(item));
      break;
    case ListFormat::json:
      print((first ? opening() : ",") + "\n" + json_for_terminal(item));
      break;
    case ListFormat::csv:
      print((first ? opening() : "") + csv_row(item, layout_.csv_columns));
      break;
  }
}

void ListPrinter::finish() {
  const bool empty = items_ == 0;
  switch (format_) {
    case ListFormat::table:
      if (empty) {
        fmt::print(stderr, "no {}\n", layout_.name);
      } else {
        print_table(rows_);
      }
      break;
    case ListFormat::json:
      print((empty ? opening() : "\n") + "]}\n");
      break;
    case ListFormat::csv:
      print(empty ? opening() : "");
      break;
  }
}

// Printed with the first item, so that a request that fails prints nothing.
std::string ListPrinter::opening() const {
  if (format_ == ListFormat::json) {
    return fmt::format(R"({{"{}":[)", layout_.name);
  }
  return fmt::format("{}\r\n", fmt::join(layout_.csv_columns, ","));
}

}  // namespace edgestate::client
