#include "gateway/units/units.hpp"

#include <doctest/doctest.h>

#include <random>
#include <string>

using namespace edgestate;
using namespace std::chrono_literals;

TEST_CASE("durations are read as people write them") {
  CHECK(parse_duration("250ms") == 250ms);
  CHECK(parse_duration("7d") == 168h);
  CHECK(parse_duration("0s") == 0ms);
  CHECK(parse_duration("0.25") == 250ms);
  CHECK(parse_duration("1.1s") == 1100ms);
  for (const std::string text : {"5400", "5400s", "90m", "90M", " 90 min ", "1h30m", "1H 30M",
                                 "1.5h", "1 hour 30 minutes"}) {
    CAPTURE(text);
    CHECK(parse_duration(text) == 90min);
  }
}

TEST_CASE("an unclear or impossible duration is refused") {
  for (const std::string text :
       {"", " ", "m", "-5s", "+5s", "1h30", "1 30", "30m1h", "5m5m", "1,5h", "1.2.3s", "1e3",
        "5 months", "nan", "inf", "365001d", "1:30"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_duration(text));
  }
  CHECK_FALSE(parse_duration(std::string(400, '9')));
}

TEST_CASE("every size unit is a power of 1024") {
  for (const std::string text :
       {"64MiB", "64MB", "64m", "64 mib", "64Mi", "65536k", "67108864", "0.0625G"}) {
    CAPTURE(text);
    CHECK(parse_size(text) == 67'108'864U);
  }
  CHECK(parse_size("0") == 0U);
  CHECK(parse_size("8GiB") == 8'589'934'592U);
}

TEST_CASE("an unclear or impossible size is refused") {
  for (const std::string text :
       {"", "MiB", "-1", "1.5", "1,024", "64Mbit", "1G512M", "64 64", "99999999T"}) {
    CAPTURE(text);
    CHECK_FALSE(parse_size(text));
  }
}

TEST_CASE("what is formatted reads back the same") {
  CHECK(format_duration(90min) == "1h30m");
  CHECK(format_size(64U << 20) == "64MiB");
  std::mt19937_64 random{1};
  for (int round = 0; round < 2000; ++round) {
    const std::uint64_t bits = random() >> 20;
    const std::uint64_t number = bits >> (random() % 45);
    CHECK(parse_duration(format_duration(Duration{number})) == Duration{number});
    CHECK(parse_size(format_size(number << 9)) == number << 9);
  }
}
