find_package(spdlog REQUIRED)

edgestate_library(edgestate_app)
target_link_libraries(edgestate_app
  PUBLIC edgestate_config edgestate_control edgestate_mirror edgestate_registry
  PRIVATE edgestate_alerts edgestate_decode edgestate_http edgestate_ingest edgestate_mqtt
          edgestate_snapshot edgestate_units spdlog::spdlog)
