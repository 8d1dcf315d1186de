#pragma once

#include <string_view>

namespace edgestate {

/// Listens to the topics that discovery learns of.
class Subscriber {
 public:
  virtual ~Subscriber() = default;

  /// Each call asks for the topic's retained messages again. Returns false if it has no room.
  virtual bool add_topic(std::string_view topic) = 0;
  virtual void drop_topic(std::string_view topic) = 0;
};

}  // namespace edgestate
