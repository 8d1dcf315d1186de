#pragma once

#include <cstddef>

#include "edgestate/device/session.hpp"

/// Arm's MPS2 board with a Cortex-M3 (AN385), which QEMU emulates.
namespace board {

void start_clock();
void on_clock_tick();
edgestate::device::Millis now();
void sleep_until_tick();
/// The most stack that has been in use since the reset.
std::size_t peak_stack_bytes();

/// UART0. Whatever is behind it holds the TCP connection to the broker.
class Uart final : public edgestate::device::Transport {
 public:
  bool open() override;
  void close() override {}
  bool write(std::string_view bytes) override;
  std::optional<std::size_t> read(edgestate::device::Buffer into) override;
};

}  // namespace board

/// What the board runs once its memory is set up.
[[noreturn]] void run_application();
