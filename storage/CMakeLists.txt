add_subdirectory(live)
add_subdirectory(clock)
add_subdirectory(snapshot)
