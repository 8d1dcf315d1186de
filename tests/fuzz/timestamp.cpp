#include "gateway/decode/timestamp.hpp"

#include "fuzzer.hpp"
#include "storage/clock/system_clock.hpp"

void fuzz(std::string_view input) {
  using namespace edgestate;
  using namespace std::chrono;
  const std::optional<WallTime> at = decode::parse_date_time(input);
  // A zone can push a date out of the years that have four digits.
  if (at && *at >= sys_days{year{1000} / 1 / 1} && *at < sys_days{year{10000} / 1 / 1}) {
    require(decode::parse_date_time(format_time(*at)) == at, "a date and time reads back");
  }
  if (const std::optional<double> count = decode::parse_unix_number(input)) {
    require(decode::from_unix_any_unit(*count) >= WallTime{}, "a count never wraps to before 1970");
  }
}
