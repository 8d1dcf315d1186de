#include "storage/clock/system_clock.hpp"

#include <sys/timex.h>

#include <array>
#include <cstdio>
#include <ctime>
#include <fstream>

namespace edgestate {
namespace {

// The offset between the two clocks jitters, as they cannot be read at one instant. Changes below
// this are ignored, so that equal payload times keep mapping to equal boot times.
constexpr Duration least_step{20};

// Not std::chrono::system_clock, which ends in 2038 on 32-bit systems.
std::chrono::nanoseconds read_clock(clockid_t clock) {
  timespec reading{};
  clock_gettime(clock, &reading);
  return std::chrono::seconds{reading.tv_sec} + std::chrono::nanoseconds{reading.tv_nsec};
}

Duration read_wall_offset() {
  // Being descheduled between the readings would look like a step of the date.
  while (true) {
    const auto before = read_clock(CLOCK_BOOTTIME);
    const auto wall = read_clock(CLOCK_REALTIME);
    if (read_clock(CLOCK_BOOTTIME) - before < Duration{1}) {
      return std::chrono::floor<Duration>(wall - before);
    }
  }
}

bool kernel_is_synchronised() {
  timex query{};
  const int state = adjtimex(&query);
  return is_synchronised(state, std::chrono::microseconds{query.maxerror});
}

}  // namespace

// chrony leaves the state at TIME_ERROR unless `rtcsync` is on, but still sets the maximum error.
// The kernel starts that at 16 s, and puts it back there at each step of the date.
bool is_synchronised(int kernel_state, std::chrono::microseconds maximum_error) {
  constexpr std::chrono::seconds unknown_error{16};
  return kernel_state != -1 && (kernel_state != TIME_ERROR || maximum_error < unknown_error);
}

BootTime boot_now() {
  return BootTime{std::chrono::floor<Duration>(read_clock(CLOCK_BOOTTIME))};
}

SystemClock::SystemClock(bool trusted) : trusted_(trusted) {
  std::ifstream("/proc/sys/kernel/random/boot_id") >> state_.boot_id;
  refresh();
}

void SystemClock::refresh() {
  // Asked first, so that an offset from before a synchronising step is never called synchronised.
  state_.synchronised = trusted_ || kernel_is_synchronised();
  const Duration offset = read_wall_offset();
  if (std::chrono::abs(offset - state_.wall_offset) >= least_step) {
    state_.wall_offset = offset;
  }
}

std::string format_time(WallTime at) {
  const auto midnight = std::chrono::floor<std::chrono::days>(at);
  const std::chrono::year_month_day date{midnight};
  const std::chrono::hh_mm_ss time{at - midnight};
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "%04d-%02u-%02uT%02d:%02d:%02d.%03dZ",
                static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                static_cast<unsigned>(date.day()), static_cast<int>(time.hours().count()),
                static_cast<int>(time.minutes().count()), static_cast<int>(time.seconds().count()),
                static_cast<int>(time.subseconds().count()));
  return text.data();
}

}  // namespace edgestate
