#include "gateway/mqtt/warnings.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "gateway/core/text.hpp"

namespace edgestate {
namespace {

std::string first_of(const std::string& topic, std::size_t count) {
  return printable(topic) + (count > 1 ? " and other topics" : "");
}

}  // namespace

std::vector<std::string> warnings_of(const LinkFaults& faults) {
  std::vector<std::string> lines;
  if (!faults.refused_filters.empty()) {
    lines.push_back(fmt::format(
        "the broker refused the subscription to {}: let this user read it in the broker's access "
        "rules, or list only the presets you use in mqtt.presets, which subscribes to less",
        fmt::join(faults.refused_filters, ", ")));
  }
  if (!faults.refused_topics.empty()) {
    lines.push_back(fmt::format(
        "the broker refused the subscription to {}, which discovery named: let this user read "
        "there in the broker's access rules",
        first_of(faults.refused_topics.front(), faults.refused_topics.size())));
  }
  if (!faults.unpublished.empty()) {
    const auto& [topic, cause] = *faults.unpublished.begin();
    lines.push_back(
        fmt::format("cannot publish to {}: {}", first_of(topic, faults.unpublished.size()), cause));
  }
  if (!faults.unheard_topic.empty()) {
    lines.push_back(fmt::format(
        "what the gateway publishes to {} does not come back, so its other messages may be lost "
        "too: let this user read and write under mqtt.publish_prefix in the broker's access rules",
        faults.unheard_topic));
  }
  if (faults.second_gateway) {
    lines.emplace_back(
        "a second gateway publishes under the same prefix on this broker: give each its own "
        "mqtt.publish_prefix");
  }
  if (faults.dropped_in_replay > 0) {
    lines.push_back(fmt::format(
        "the broker dropped {} messages while it replayed its retained ones, so devices may be "
        "missing: set its max_queued_messages above the number of retained topics",
        faults.dropped_in_replay));
  }
  if (!faults.repeated_loss.empty()) {
    lines.push_back("the connection keeps ending: " + faults.repeated_loss);
  }
  return lines;
}

}  // namespace edgestate
