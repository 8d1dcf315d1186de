cmake_minimum_required(VERSION 3.25)
project(logbook LANGUAGES CXX)

set(EDGESTATE_GIT_URL "" CACHE STRING "Fetch edgestate from here, and do not look for it installed")
set(EDGESTATE_GIT_TAG main CACHE STRING "The revision to fetch")

if(EDGESTATE_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(edgestate GIT_REPOSITORY ${EDGESTATE_GIT_URL} GIT_TAG ${EDGESTATE_GIT_TAG})
  FetchContent_MakeAvailable(edgestate)
else()
  find_package(edgestate 0.1 REQUIRED)
endif()

add_executable(logbook logbook.cpp)
target_link_libraries(logbook PRIVATE edgestate::storage)
