#include "gateway/alerts/home_assistant.hpp"

#include <fmt/core.h>

#include "gateway/alerts/publishing.hpp"
#include "gateway/core/json_writer.hpp"
#include "gateway/core/text.hpp"

namespace edgestate::home_assistant {
namespace {

// Discovery allows only letters, digits, "_" and "-" in the ids of its topics.
std::string discovery_id(std::string_view text) {
  return alerts::escape_bytes(text, '_');
}

Publication entity(std::string_view component, std::string_view prefix, std::string_view object,
                   std::string_view members) {
  const std::string node = discovery_id(prefix);
  const std::string device = fmt::format(
      R"({{"identifiers":["edgestate-{}"],"name":{},"model":"edgestate","sw_version":"{}"}})", node,
      json_string(prefix), version());
  return {.topic = fmt::format("homeassistant/{}/{}/{}/config", component, node, object),
          .payload = fmt::format(R"({{"unique_id":"edgestate-{}-{}",{},"device":{},)"
                                 R"("origin":{{"name":"edgestate","sw_version":"{}"}}}})",
                                 node, object, members, device, version()),
          .retain = true};
}

std::string status_topic_json(std::string_view prefix) {
  return json_string(fmt::format("{}/status", prefix));
}

}  // namespace

Publication gateway_sensor(std::string_view prefix) {
  return entity("binary_sensor", prefix, "gateway",
                fmt::format(R"("name":"Gateway","device_class":"connectivity",)"
                            R"("state_topic":{},"payload_on":"online","payload_off":"offline")",
                            status_topic_json(prefix)));
}

Publication problems_sensor(std::string_view prefix) {
  return entity(
      "sensor", prefix, "problems",
      fmt::format(R"("name":"Problems","state_class":"measurement","icon":"mdi:alert",)"
                  R"("state_topic":{},"availability_topic":{})",
                  json_string(problem_count(prefix, 0).topic), status_topic_json(prefix)));
}

Publication problem_count(std::string_view prefix, std::uint64_t problems) {
  return {fmt::format("{}/problems", prefix), std::to_string(problems), /*retain=*/true};
}

Publication group_sensor(std::string_view prefix, std::string_view level) {
  const std::string summary_topic = json_string(fmt::format("{}/groups/{}", prefix, level));
  return entity(
      "binary_sensor", prefix, "group-" + discovery_id(level),
      fmt::format(R"("name":{0},"device_class":"problem","state_topic":{1},"value_template":{2},)"
                  R"("json_attributes_topic":{1},"availability_topic":{3})",
                  json_string(level), summary_topic,
                  json_string("{{ 'OFF' if value_json.ok else 'ON' }}"),
                  status_topic_json(prefix)));
}

}  // namespace edgestate::home_assistant
