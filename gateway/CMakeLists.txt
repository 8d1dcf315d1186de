add_subdirectory(core)
add_subdirectory(web)
add_subdirectory(units)
add_subdirectory(mqtt)
