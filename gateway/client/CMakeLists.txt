set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(simdjson REQUIRED)

edgestate_library(edgestate_client)
target_link_libraries(edgestate_client
  PUBLIC edgestate_live
  PRIVATE edgestate_clock edgestate_core edgestate_net edgestate_decode Boost::url fmt::fmt OpenSSL::Crypto
          simdjson::simdjson)
# Beast is slow to compile, and a change to a command should not wait for it.
set_source_files_properties(http_client.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
