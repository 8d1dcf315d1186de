find_package(spdlog REQUIRED)

edgestate_library(edgestate_ingest)
target_link_libraries(edgestate_ingest
  PUBLIC edgestate_decode
  PRIVATE spdlog::spdlog)
