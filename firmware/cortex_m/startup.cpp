// From reset to the application.

#include <algorithm>
#include <cstdint>

#include "board.hpp"

using Handler = void (*)();

// The linker script places these.
extern "C" {
extern std::uint32_t stack_bottom[];
extern std::uint32_t stack_top[];
extern const std::uint32_t data_image[];
extern std::uint32_t data_start[];
extern std::uint32_t data_end[];
extern std::uint32_t bss_start[];
extern std::uint32_t bss_end[];
extern const Handler constructors_start[];
extern const Handler constructors_end[];
}

namespace {

constexpr std::uint32_t unused_stack = 0xA5A5A5A5;

void mark_unused_stack() {
  std::uint32_t* in_use = nullptr;
  asm volatile("mov %0, sp" : "=r"(in_use));
  // Volatile, or the loop would become a call of memset, which has a frame of its own down here.
  for (volatile std::uint32_t* word = stack_bottom; word < in_use; ++word) {
    *word = unused_stack;
  }
}

[[noreturn]] void on_fault() {
  // The broker notices the silence, and sends the last will.
  while (true) {
    board::sleep_until_tick();
  }
}

}  // namespace

extern "C" [[noreturn]] void on_reset() {
  mark_unused_stack();
  std::copy_n(data_image, data_end - data_start, data_start);
  std::fill(bss_start, bss_end, 0);
  std::for_each(constructors_start, constructors_end, [](Handler construct) { construct(); });
  run_application();
}

std::size_t board::peak_stack_bytes() {
  const std::uint32_t* const deepest = std::find_if(
      stack_bottom, stack_top, [](std::uint32_t word) { return word != unused_stack; });
  return (stack_top - deepest) * sizeof *deepest;
}

/// The processor's exceptions 1 to 15. The linker script puts the stack's address before them.
struct Vectors {
  Handler reset = on_reset;
  Handler faults[5] = {on_fault, on_fault, on_fault, on_fault, on_fault};
  Handler unused[8] = {};
  Handler sys_tick = board::on_clock_tick;
};

[[gnu::used, gnu::section(".vectors")]] constexpr Vectors vectors;
