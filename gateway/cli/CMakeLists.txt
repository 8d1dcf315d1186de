find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)

edgestate_library(edgestate_cli)
target_link_libraries(edgestate_cli PRIVATE
  edgestate_app
  edgestate_client
  edgestate_config
  edgestate_core
  edgestate_ingest
  edgestate_export
  edgestate_mqtt
  edgestate_net
  edgestate_replay
  edgestate_snapshot
  edgestate_units
  CLI11::CLI11
  fmt::fmt
  spdlog::spdlog)
# CLI11 is slow to compile, so it stays out of the commands' batch. It must still be optimised: the
# linker takes the whole program's copies of std::string's functions from the first file that has them.
set_source_files_properties(command.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(edgestate ../main.cpp)
edgestate_configure(edgestate)
target_link_libraries(edgestate PRIVATE edgestate_cli)
set_target_properties(edgestate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(CMAKE_EXE_LINKER_FLAGS MATCHES "(^| )-static( |$)")
  add_subdirectory(${PROJECT_SOURCE_DIR}/toolchains/runtime runtime)
endif()
