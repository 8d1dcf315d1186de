find_package(SQLite3 3.37 REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)

edgestate_library(edgestate_snapshot)
target_include_directories(edgestate_snapshot SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_link_libraries(edgestate_snapshot
  PUBLIC edgestate_clock
  PRIVATE SQLite::SQLite3 simdjson::simdjson Threads::Threads)
target_compile_definitions(edgestate_snapshot PRIVATE XXH_INLINE_ALL _FILE_OFFSET_BITS=64)
