# The libraries that Debian ships only as shared objects, as archives. SOURCES holds Debian's
# unpacked source packages; the headers are those in the sysroot.
cmake_minimum_required(VERSION 3.25)
project(edgestate_static_libraries LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options(-O2 -w)
add_compile_definitions(NDEBUG)

add_library(fmt STATIC ${SOURCES}/fmtlib/src/format.cc ${SOURCES}/fmtlib/src/os.cc)

file(GLOB paho_sources ${SOURCES}/paho.mqtt.cpp/src/*.cpp)
add_library(paho-mqttpp3 STATIC ${paho_sources})

add_library(simdjson STATIC ${SOURCES}/simdjson/src/simdjson.cpp)
target_include_directories(simdjson PRIVATE ${SOURCES}/simdjson/src ${SOURCES}/simdjson/include)
target_compile_definitions(simdjson PRIVATE SIMDJSON_THREADS_ENABLED=1)

add_library(spdlog STATIC ${SOURCES}/spdlog/src/spdlog.cpp ${SOURCES}/spdlog/src/async.cpp
            ${SOURCES}/spdlog/src/color_sinks.cpp ${SOURCES}/spdlog/src/stdout_sinks.cpp)
target_compile_definitions(spdlog PRIVATE SPDLOG_COMPILED_LIB SPDLOG_FMT_EXTERNAL)

add_library(tomlplusplus STATIC toml.cpp)

# Both of these only run at the start, or to log.
target_compile_options(spdlog PRIVATE -Os)
target_compile_options(tomlplusplus PRIVATE -Os)
