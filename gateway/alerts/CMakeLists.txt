find_package(fmt REQUIRED)

edgestate_library(edgestate_alerts)
target_link_libraries(edgestate_alerts PUBLIC edgestate_core edgestate_settings PRIVATE fmt::fmt)
