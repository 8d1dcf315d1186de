# A project of its own, so that firmware can take this folder without the gateway.
cmake_minimum_required(VERSION 3.16)
project(edgestate_device LANGUAGES CXX)

add_library(edgestate_device STATIC
  src/delta_reader.cpp
  src/desired.cpp
  src/field.cpp
  src/publisher.cpp
  src/session.cpp
  src/text_writer.cpp
  src/utf8.cpp)
add_library(edgestate::device ALIAS edgestate_device)
target_include_directories(edgestate_device PUBLIC include)
target_compile_features(edgestate_device PUBLIC cxx_std_17)
