#include "board.hpp"

#include <cstdint>

namespace board {
namespace {

using edgestate::device::Millis;

constexpr std::uint32_t core_hz = 25'000'000;
constexpr Millis tick_period{1};

struct SysTickRegisters {
  std::uint32_t control;
  std::uint32_t reload;
  std::uint32_t current;
};

struct UartRegisters {
  std::uint32_t data;
  std::uint32_t state;
  std::uint32_t control;
  std::uint32_t interrupts;
  std::uint32_t baud_divider;
};

constexpr std::uint32_t transmit_full = 1;
constexpr std::uint32_t receive_ready = 2;

volatile SysTickRegisters& sys_tick() {
  return *reinterpret_cast<volatile SysTickRegisters*>(0xE000E010);
}

volatile UartRegisters& uart() {
  return *reinterpret_cast<volatile UartRegisters*>(0x40004000);
}

volatile std::uint32_t ticks = 0;

}  // namespace

void start_clock() {
  constexpr std::uint32_t count_core_clock_and_interrupt = 7;
  sys_tick().reload = core_hz / 1000 * tick_period.count() - 1;
  sys_tick().current = 0;
  sys_tick().control = count_core_clock_and_interrupt;
}

void on_clock_tick() {
  ticks = ticks + 1;
}

Millis now() {
  return tick_period * std::uint32_t{ticks};
}

void sleep_until_tick() {
  asm volatile("wfi");
}

bool Uart::open() {
  constexpr std::uint32_t transmit_and_receive = 3;
  // The UART holds one byte and is read once a tick, which is enough at this speed.
  constexpr std::uint32_t baud = 9600;
  uart().baud_divider = core_hz / baud;
  uart().control = transmit_and_receive;
  // What is left of the last connection would be taken for the broker's answer.
  char left_over[8];
  while (read(left_over) != 0U) {
  }
  return true;
}

bool Uart::write(std::string_view bytes) {
  constexpr Millis patience{1000};
  for (const char byte : bytes) {
    const Millis start = now();
    while ((uart().state & transmit_full) != 0) {
      if (now() - start > patience) {
        return false;
      }
    }
    uart().data = static_cast<unsigned char>(byte);
  }
  return true;
}

std::optional<std::size_t> Uart::read(edgestate::device::Buffer into) {
  std::size_t count = 0;
  while (count < into.size && (uart().state & receive_ready) != 0) {
    into.data[count++] = static_cast<char>(uart().data);
  }
  return count;
}

}  // namespace board
