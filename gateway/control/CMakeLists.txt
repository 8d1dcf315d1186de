find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(simdjson REQUIRED)
find_package(spdlog REQUIRED)

edgestate_library(edgestate_control)
target_link_libraries(edgestate_control
  PUBLIC edgestate_core edgestate_decode edgestate_snapshot
  PRIVATE edgestate_units fmt::fmt OpenSSL::Crypto simdjson::simdjson spdlog::spdlog)
