find_package(fmt REQUIRED)
find_package(simdjson REQUIRED)

edgestate_library(edgestate_replay)
target_link_libraries(edgestate_replay
  PUBLIC edgestate_alerts edgestate_config edgestate_history edgestate_ingest edgestate_snapshot
  PRIVATE fmt::fmt simdjson::simdjson)
