#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "edgestate/device/desired.hpp"
#include "scanner.hpp"

namespace edgestate::device {

/// Splits a JSON object into its values. Those of a nested object get dotted names, as at the
/// gateway. What is inside any other value is left to `Desired` to judge.
class DeltaReader {
 public:
  explicit DeltaReader(std::string_view payload);

  /// False at the end, and at damage. The name is valid until the next call.
  bool next(Desired& member);
  /// Whether `next` has reached the end of a whole object.
  bool complete() const { return complete_; }
  /// Whether a nested value was left out, because its name was too long or too deep.
  bool skipped() const { return skipped_; }

 private:
  static constexpr std::size_t longest_path = 96;
  static constexpr std::size_t most_levels = 16;

  bool take_token(char token);
  bool take_key(std::string_view& key);
  bool take_value(std::string_view& value);
  bool take_rest_of_string();
  /// Takes the braces that end objects, or else the comma. Returns whether a member follows.
  bool take_separator();

  /// The key behind the keys of the objects that are open. Nothing if that is too long.
  std::optional<std::string_view> path_of(std::string_view key);
  bool enter(std::string_view key);

  Scanner in_;
  char path_[longest_path] = {};
  /// For each open object, how much of `path_` comes before the keys of its members.
  std::uint8_t prefix_sizes_[most_levels] = {};
  std::uint8_t depth_ = 0;
  bool has_more_ = false;
  bool complete_ = false;
  bool skipped_ = false;
};

}  // namespace edgestate::device
