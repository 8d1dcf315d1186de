find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp REQUIRED)

edgestate_library(edgestate_decode)
target_include_directories(edgestate_decode SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(edgestate_decode
  PUBLIC edgestate_core edgestate_live edgestate_settings
  PRIVATE edgestate_templates fmt::fmt simdjson::simdjson)
# One unit, so that the small functions that every message goes through inline across files.
set_target_properties(edgestate_decode PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
