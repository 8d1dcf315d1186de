#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "gateway/core/message.hpp"
#include "gateway/decode/subscriber.hpp"

namespace edgestate::decode::discovery {

/// Stands in for the broker where there is none, as in a replay: it keeps each topic's last
/// message, up to 4 MiB in all, for a config that comes after it.
class RecentMessages : public Subscriber {
 public:
  void keep(const Message& message);
  /// The topic and payload of the next message that `add_topic` has asked for.
  std::optional<std::pair<std::string, std::string>> next_replay();

  bool add_topic(std::string_view topic) override;
  void drop_topic(std::string_view /*topic*/) override {}

 private:
  std::map<std::string, std::string, std::less<>> payloads_;
  std::size_t bytes_ = 0;
  std::set<std::string> wanted_;
};

}  // namespace edgestate::decode::discovery
