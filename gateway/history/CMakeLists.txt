find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

edgestate_library(edgestate_history)
target_link_libraries(edgestate_history
  PUBLIC edgestate_core edgestate_settings edgestate_snapshot
  PRIVATE fmt::fmt simdjson::simdjson spdlog::spdlog)
target_include_directories(edgestate_history SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(edgestate_history PRIVATE XXH_INLINE_ALL)
