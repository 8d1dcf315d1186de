#include "fuzzer.hpp"
#include "gateway/units/units.hpp"

void fuzz(std::string_view input) {
  using namespace edgestate;
  if (const std::optional<std::uint64_t> bytes = parse_size(input)) {
    require(*bytes <= std::uint64_t{1} << 53, "a size is within its range");
    require(parse_size(format_size(*bytes)) == bytes, "a size reads back");
  }
}
