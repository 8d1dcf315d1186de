#pragma once

#include <string>
#include <string_view>

namespace edgestate {

/// UTF-8 text as a CSV cell that no spreadsheet takes for a formula, and no terminal for a command.
std::string csv_text_cell(std::string_view text);

/// The same JSON, with escapes for the control characters that JSON allows but terminals obey.
std::string json_without_controls(std::string_view json);

}  // namespace edgestate
