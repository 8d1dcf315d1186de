#pragma once

#include <span>
#include <string_view>

namespace edgestate {

/// One file of the status page, compiled into the program.
struct Asset {
  std::string_view path;  ///< Such as "/index.html".
  std::string_view content_type;
  std::string_view body;
};

/// Every file of the status page. They live as long as the program.
std::span<const Asset> web_assets();

}  // namespace edgestate
