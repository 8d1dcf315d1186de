#pragma once

#include <string_view>

#include "gateway/templates/workspace.hpp"

namespace edgestate::templates {

/// Python's `str`: `True`, `None`, `2.0`, `['a']`. What is undefined prints as nothing.
std::string_view to_text(const Datum& datum, Workspace& work);

/// Jinja's `tojson`: sorted keys, and nothing but ASCII that is safe in HTML.
std::string_view to_json(const Datum& datum, Workspace& work);

}  // namespace edgestate::templates
