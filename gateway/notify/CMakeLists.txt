find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)
find_package(Threads REQUIRED)

edgestate_library(edgestate_notify)
target_link_libraries(edgestate_notify
  PUBLIC edgestate_alerts edgestate_client
  PRIVATE fmt::fmt simdjson::simdjson spdlog::spdlog Threads::Threads)
