find_package(Boost 1.81 CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(Threads REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

edgestate_library(edgestate_core)
target_link_libraries(edgestate_core
  PUBLIC edgestate_clock
  PRIVATE Boost::headers fmt::fmt simdjson::simdjson Threads::Threads ${UTF8PROC_LIBRARY})
target_compile_definitions(edgestate_core PRIVATE EDGESTATE_VERSION="${PROJECT_VERSION}")
