cmake_minimum_required(VERSION 3.16)
project(linux_sensor LANGUAGES CXX)

if(NOT TARGET edgestate::device)
  add_subdirectory(../../firmware device)
endif()

add_executable(linux_sensor main.cpp tcp_transport.cpp)
target_link_libraries(linux_sensor PRIVATE edgestate::device)
