#pragma once

#include <cstdint>

enum { LOW = 0, HIGH = 1, OUTPUT = 1, A0 = 14 };

void setup();
void loop();

unsigned long millis();
void delay(unsigned long milliseconds);

inline void pinMode(int /*pin*/, int /*mode*/) {}
inline void digitalWrite(int /*pin*/, int /*level*/) {}
inline void analogReadResolution(int /*bits*/) {}

/// 0.7 V of 3.3 V.
inline int analogRead(int /*pin*/) {
  return 217;
}
