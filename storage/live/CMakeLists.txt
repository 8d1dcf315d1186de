find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

edgestate_library(edgestate_live)
target_include_directories(edgestate_live SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
# One unit, so that the small functions on the write path inline across files.
set_target_properties(edgestate_live PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
