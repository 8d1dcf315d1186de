#include <Arduino.h>
#include <IPAddress.h>
#include <Print.h>

#include <chrono>
#include <cstdlib>
#include <thread>

// Arduino's own definitions of these three compile for AVR alone.
IPAddress::IPAddress(uint8_t a, uint8_t b, uint8_t c, uint8_t d) : _address{{a, b, c, d}} {}

size_t IPAddress::printTo(Print& /*out*/) const {
  std::abort();
}

size_t Print::write(const uint8_t* /*bytes*/, size_t /*size*/) {
  std::abort();
}

unsigned long millis() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(1);
}

void delay(unsigned long milliseconds) {
  std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
}

int main() {
  setup();
  while (true) {
    loop();
  }
}
