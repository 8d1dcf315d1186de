# Configure with toolchains/cortex-m3.cmake; "./run firmware" does.
cmake_minimum_required(VERSION 3.25)
project(edgestate_thermostat LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-psabi)

add_subdirectory(.. device)

set(layout ${CMAKE_CURRENT_SOURCE_DIR}/mps2_an385.ld)
add_executable(thermostat board.cpp startup.cpp thermostat.cpp)
set_target_properties(thermostat PROPERTIES SUFFIX .elf LINK_DEPENDS ${layout})
# With no C++ runtime and no system calls, any use of the heap or of exceptions fails to link.
target_link_options(thermostat PRIVATE -nostdlib -T${layout} LINKER:--gc-sections
                    LINKER:--print-memory-usage)
target_link_libraries(thermostat PRIVATE edgestate::device c_nano gcc)
