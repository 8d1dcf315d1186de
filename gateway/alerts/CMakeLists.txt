find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)

edgestate_library(edgestate_alerts)
target_link_libraries(edgestate_alerts
  PUBLIC edgestate_core edgestate_settings edgestate_snapshot
  PRIVATE fmt::fmt simdjson::simdjson)
