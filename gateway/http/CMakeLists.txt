# Linked statically, so that the program does not depend on one release of Boost.
set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(spdlog REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

edgestate_library(edgestate_http)
target_link_libraries(edgestate_http
  PUBLIC edgestate_control edgestate_core edgestate_history edgestate_ingest edgestate_mirror edgestate_notify
         edgestate_registry edgestate_settings edgestate_snapshot
  PRIVATE edgestate_units edgestate_web Boost::url fmt::fmt OpenSSL::Crypto spdlog::spdlog)
target_include_directories(edgestate_http SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(edgestate_http PRIVATE XXH_INLINE_ALL)
set_target_properties(edgestate_http PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
# Beast is slow to compile, and a change to a route should not wait for it.
set_source_files_properties(transport.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(READ openapi.json openapi)
string(CONFIGURE "${openapi}" openapi @ONLY)
file(CONFIGURE OUTPUT openapi.inc CONTENT "R\"json(@openapi@)json\"\n" @ONLY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS openapi.json)
target_include_directories(edgestate_http PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
