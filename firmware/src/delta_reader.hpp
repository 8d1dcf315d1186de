#pragma once

#include <string_view>

#include "edgestate/device/desired.hpp"
#include "scanner.hpp"

namespace edgestate::device {

/// Splits a JSON object into its members. What is inside a value is left to `Desired` to judge.
class DeltaReader {
 public:
  explicit DeltaReader(std::string_view payload);

  /// False at the end, and at damage.
  bool next(Desired& member);
  /// Whether `next` has reached the end of a whole object.
  bool complete() const { return complete_; }

 private:
  bool take_token(char token);
  bool take_end();
  bool take_value(std::string_view& value);
  bool take_rest_of_string();

  Scanner in_;
  bool has_more_ = false;
  bool complete_ = false;
};

}  // namespace edgestate::device
