find_package(fmt REQUIRED)

edgestate_library(edgestate_config)
target_link_libraries(edgestate_config
  PUBLIC edgestate_alerts edgestate_decode edgestate_history edgestate_http edgestate_live
         edgestate_mirror edgestate_mqtt edgestate_notify edgestate_settings edgestate_snapshot
  PRIVATE edgestate_core fmt::fmt)
