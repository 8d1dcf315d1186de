#include "storage/clock/system_clock.hpp"

#include <sys/timex.h>

#include <doctest/doctest.h>

namespace edgestate {
namespace {

using namespace std::chrono_literals;

TEST_CASE("the date is believed when a time service says so, or has set the maximum error") {
  CHECK(is_synchronised(TIME_OK, 20ms));
  CHECK(is_synchronised(TIME_INS, 20ms));
  // chrony without rtcsync.
  CHECK(is_synchronised(TIME_ERROR, 20ms));
  // After a boot, or a date set by hand.
  CHECK_FALSE(is_synchronised(TIME_ERROR, 16s));
  // The call was forbidden, and filled in nothing.
  CHECK_FALSE(is_synchronised(-1, 0s));
}

}  // namespace
}  // namespace edgestate
