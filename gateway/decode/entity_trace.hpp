#pragma once

#include <string>

namespace edgestate {

/// What one discovered entity made of a message, for `explain`.
struct EntityTrace {
  std::string device;
  /// Empty if it read the message as availability.
  std::string field;
  /// Empty if it has none.
  std::string template_text;
  std::string output;
  /// Why the template failed, or empty.
  std::string failure;
};

}  // namespace edgestate
