find_package(OpenSSL 3 REQUIRED)
find_package(PahoMqttCpp REQUIRED)
find_package(spdlog REQUIRED)

edgestate_library(edgestate_mqtt)
target_link_libraries(edgestate_mqtt
  PUBLIC edgestate_core
  PRIVATE PahoMqttCpp::paho-mqttpp3 OpenSSL::SSL spdlog::spdlog)
