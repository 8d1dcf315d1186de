set(Boost_USE_STATIC_LIBS ON)
find_package(Boost 1.81 CONFIG REQUIRED COMPONENTS url)
find_package(fmt REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(PahoMqttCpp REQUIRED)
find_package(spdlog REQUIRED)

edgestate_library(edgestate_mqtt)
target_link_libraries(edgestate_mqtt
  PUBLIC edgestate_core edgestate_settings edgestate_snapshot
  PRIVATE Boost::url fmt::fmt PahoMqttCpp::paho-mqttpp3 OpenSSL::SSL spdlog::spdlog)
