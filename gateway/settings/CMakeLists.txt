find_package(fmt REQUIRED)
find_package(tomlplusplus REQUIRED)

edgestate_library(edgestate_settings)
target_link_libraries(edgestate_settings
  PUBLIC edgestate_live
  PRIVATE edgestate_core edgestate_units fmt::fmt tomlplusplus::tomlplusplus)
