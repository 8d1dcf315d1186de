find_package(simdjson REQUIRED)

edgestate_library(edgestate_templates)
target_link_libraries(edgestate_templates PRIVATE simdjson::simdjson)
