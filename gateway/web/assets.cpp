#include "gateway/web/assets.hpp"

#include <array>

namespace edgestate {

std::span<const Asset> web_assets() {
  using namespace std::string_view_literals;
  static constexpr auto assets = std::to_array<Asset>({
#include "page_files.inc"
  });
  return assets;
}

}  // namespace edgestate
