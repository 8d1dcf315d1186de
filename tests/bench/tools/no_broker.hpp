#pragma once

#include "gateway/decode/subscriber.hpp"

namespace edgestate::bench {

/// With no subscriber, discovery keeps copies of messages, which a running gateway does not.
struct NoBroker : Subscriber {
  bool add_topic(std::string_view /*topic*/) override { return true; }
  void drop_topic(std::string_view /*topic*/) override {}
};

}  // namespace edgestate::bench
