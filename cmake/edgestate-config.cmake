include(CMakeFindDependencyMacro)
find_dependency(SQLite3)
find_dependency(simdjson)
find_dependency(Threads)

include(${CMAKE_CURRENT_LIST_DIR}/edgestate-targets.cmake)
