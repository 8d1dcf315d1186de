cmake_minimum_required(VERSION 3.25)
project(edgestate VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "The live state of every MQTT device, in bounded memory")

option(EDGESTATE_GATEWAY "Build the program as well as the storage library" ${PROJECT_IS_TOP_LEVEL})
option(EDGESTATE_TESTS "Build the tests" OFF)
option(EDGESTATE_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/targets.cmake)

add_subdirectory(storage)
if(EDGESTATE_GATEWAY)
  add_subdirectory(gateway)
endif()
if(EDGESTATE_TESTS)
  enable_testing()
  add_subdirectory(firmware)
  add_subdirectory(examples/linux_sensor)
  edgestate_configure(edgestate_device)
  edgestate_configure(linux_sensor)
  add_subdirectory(tests)
endif()
