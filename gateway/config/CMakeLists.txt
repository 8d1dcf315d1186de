find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)

edgestate_library(edgestate_config)
target_link_libraries(edgestate_config
  PUBLIC edgestate_decode edgestate_http edgestate_live edgestate_mirror edgestate_mqtt
         edgestate_snapshot
  PRIVATE edgestate_core edgestate_units Boost::url fmt::fmt tomlplusplus::tomlplusplus)
