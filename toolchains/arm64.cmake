# Static programs for 64-bit Raspberry Pi OS: the Pi 3, the Zero 2 and later.
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_LIBRARY_ARCHITECTURE aarch64-linux-gnu)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -cpu cortex-a53 CACHE STRING "")
include(${CMAKE_CURRENT_LIST_DIR}/static_linux.cmake)
