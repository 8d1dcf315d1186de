#include "gateway/decode/presets.hpp"

#include <algorithm>

namespace edgestate::decode {

// Each is defined in a file of its own under presets/.
Preset native_preset();
Preset zigbee2mqtt_preset();
Preset tasmota_preset();
Preset shelly_preset();
Preset esphome_preset();
Preset rtl_433_preset();
Preset openmqttgateway_preset();
Preset homie_preset();
Preset chirpstack_preset();
Preset ttn_preset();
Preset senml_preset();
Preset sparkplug_preset();
Preset zwave_preset();
Preset wled_preset();
Preset victron_preset();
Preset frigate_preset();
Preset thin_edge_preset();
Preset valetudo_preset();
Preset discovery_preset();

const std::vector<Preset>& presets() {
  static const std::vector<Preset> all = {
      native_preset(),     zigbee2mqtt_preset(), tasmota_preset(),         shelly_preset(),
      esphome_preset(),    rtl_433_preset(),     openmqttgateway_preset(), homie_preset(),
      chirpstack_preset(), ttn_preset(),         senml_preset(),           sparkplug_preset(),
      zwave_preset(),      wled_preset(),        victron_preset(),         frigate_preset(),
      thin_edge_preset(),  valetudo_preset(),    discovery_preset(),
  };
  return all;
}

const Preset* find_preset(std::string_view name) {
  const auto found = std::ranges::find(presets(), name, &Preset::name);
  return found == presets().end() ? nullptr : &*found;
}

}  // namespace edgestate::decode
