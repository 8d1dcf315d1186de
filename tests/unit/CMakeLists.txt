find_package(doctest REQUIRED)

add_library(unit_main STATIC main.cpp)
edgestate_configure(unit_main)
target_compile_options(unit_main PRIVATE -O0)
target_link_libraries(unit_main PUBLIC doctest::doctest)
target_compile_definitions(unit_main PUBLIC DOCTEST_CONFIG_SUPER_FAST_ASSERTS)
# Sanitizers and emulators are many times slower, and need each path only a few times.
target_compile_definitions(unit_main INTERFACE
  SLOW_BUILD=$<OR:$<CONFIG:Debug>,$<BOOL:${CMAKE_CROSSCOMPILING}>>)
# Nearly every test spends its time in the store, so optimising that one library pays for itself.
target_compile_options(edgestate_live PRIVATE $<$<CONFIG:Debug>:-O1>)

# Makes the current folder one test program, linked with the given libraries.
function(edgestate_unit_tests)
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME area)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  add_executable(test_${area} ${sources})
  edgestate_configure(test_${area})
  target_link_libraries(test_${area} PRIVATE unit_main ${ARGN})
  # Optimising test code takes longer than running it.
  target_compile_options(test_${area} PRIVATE -O0)
  add_test(NAME ${area} COMMAND test_${area})
endfunction()

file(GLOB areas CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(area IN LISTS areas)
  cmake_path(GET area PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
