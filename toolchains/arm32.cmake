# Static programs for every 32-bit Raspberry Pi OS. The ARM1176 is the Pi 1's and the Zero's core.
set(CMAKE_SYSTEM_PROCESSOR arm)
set(CMAKE_LIBRARY_ARCHITECTURE arm-linux-gnueabi)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-arm -cpu arm1176 CACHE STRING "")
include(${CMAKE_CURRENT_LIST_DIR}/static_linux.cmake)
