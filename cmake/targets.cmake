# Settings that every target of the project shares.
function(edgestate_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion
                         -Wno-missing-field-initializers -Wno-psabi)
  # Most of a file's compile time goes on library headers, so a folder's files share one pass.
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE 16
    COMPILE_WARNING_AS_ERROR ${EDGESTATE_WERROR})
endfunction()

# For code that no message passes through. Optimising it less makes the build quicker and the
# program smaller.
function(edgestate_optimise_lightly)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
endfunction()

# Makes the current folder, with its subfolders, a static library.
#
# Its include path holds a link to this folder alone. Including a header from a folder that the
# target does not link therefore fails to compile.
function(edgestate_library target)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_library(${target} STATIC ${sources})
  edgestate_configure(${target})

  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR})
  cmake_path(GET folder PARENT_PATH parent)
  set(include_root ${PROJECT_BINARY_DIR}/include/${target})
  file(MAKE_DIRECTORY ${include_root}/${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${include_root}/${folder} SYMBOLIC)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${include_root}>)
endfunction()
