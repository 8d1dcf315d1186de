#include "gateway/core/loop.hpp"

#include <doctest/doctest.h>

namespace edgestate::test {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

TEST_CASE("anything that the loop handles cuts a rest short, though not below its shortest") {
  Loop loop;
  const Clock::time_point began = Clock::now();
  loop.after_rest(20ms, 1h, [&] { loop.stop(); });
  loop.post([] {});
  loop.run();
  CHECK(Clock::now() - began >= 20ms);
}

TEST_CASE("a rest that begins when another ends is not cut short by that") {
  Loop loop;
  Clock::time_point began;
  loop.after_rest(1ms, 1h, [&] {
    began = Clock::now();
    loop.after_rest(1ms, 50ms, [&] { loop.stop(); });
  });
  loop.post([] {});
  loop.run();
  CHECK(Clock::now() - began >= 50ms);
}

}  // namespace
}  // namespace edgestate::test
