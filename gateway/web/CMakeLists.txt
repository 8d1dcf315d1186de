set(page_folder ${CMAKE_CURRENT_SOURCE_DIR}/page)
# The pattern leaves out the hidden and backup files of editors.
file(GLOB_RECURSE page_files CONFIGURE_DEPENDS RELATIVE ${page_folder} page/[a-z]*[a-z])
list(TRANSFORM page_files PREPEND ${page_folder}/ OUTPUT_VARIABLE page_paths)

set(embedded ${CMAKE_CURRENT_BINARY_DIR}/page_files.inc)
add_custom_command(
  OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${page_folder} "-DFILES=${page_files}" -DOUTPUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${page_paths} embed.cmake
  COMMENT "Embedding the status page"
  VERBATIM)

edgestate_library(edgestate_web)
target_sources(edgestate_web PRIVATE ${embedded})
target_include_directories(edgestate_web PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
