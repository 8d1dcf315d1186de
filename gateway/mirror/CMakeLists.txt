set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
# By file, as its CMake package has another name in each Debian release.
find_path(HIREDIS_INCLUDE_DIR hiredis/hiredis.h REQUIRED)
find_library(HIREDIS_LIBRARY hiredis REQUIRED)

edgestate_library(edgestate_mirror)
target_link_libraries(edgestate_mirror
  PUBLIC edgestate_core edgestate_live edgestate_net edgestate_settings
  PRIVATE edgestate_clock Boost::url spdlog::spdlog Threads::Threads ${HIREDIS_LIBRARY})
target_include_directories(edgestate_mirror SYSTEM
  PRIVATE ${HIREDIS_INCLUDE_DIR} ${XXHASH_INCLUDE_DIR})
target_compile_definitions(edgestate_mirror PRIVATE XXH_INLINE_ALL XXH_NO_XXH3)
