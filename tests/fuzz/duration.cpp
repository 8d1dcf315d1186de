#include "fuzzer.hpp"
#include "gateway/units/units.hpp"

void fuzz(std::string_view input) {
  using namespace edgestate;
  if (const std::optional<Duration> length = parse_duration(input)) {
    require(*length >= Duration::zero() && *length <= forever, "a duration is within its range");
    require(parse_duration(format_duration(*length)) == length, "a duration reads back");
  }
}
