add_subdirectory(live)
add_subdirectory(clock)
