add_subdirectory(live)
add_subdirectory(clock)
add_subdirectory(snapshot)

# What other projects link.
add_library(edgestate_storage INTERFACE)
add_library(edgestate::storage ALIAS edgestate_storage)
set_target_properties(edgestate_storage PROPERTIES EXPORT_NAME storage)
target_link_libraries(edgestate_storage INTERFACE edgestate_snapshot)
target_include_directories(edgestate_storage INTERFACE
  $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
