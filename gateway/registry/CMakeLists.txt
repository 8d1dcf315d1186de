find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)

edgestate_library(edgestate_registry)
target_link_libraries(edgestate_registry
  PUBLIC edgestate_control edgestate_core edgestate_snapshot
  PRIVATE edgestate_units fmt::fmt simdjson::simdjson spdlog::spdlog)
