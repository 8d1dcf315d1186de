#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "gateway/decode/json.hpp"

namespace edgestate::decode::discovery {

/// A JSON object of a config, by the long form of its keys. Null counts as absent. A value of the
/// wrong type throws `Rejection`.
class ConfigObject {
 public:
  /// An absent value gives an empty object.
  explicit ConfigObject(Json object);

  /// Takes the other's value, unless it has its own.
  void inherit(const ConfigObject& other, std::string_view key);

  std::size_t size() const { return members_.size(); }
  Json operator[](std::string_view key) const;
  /// A string; a number or a bool gives its JSON text.
  std::string text(std::string_view key, std::string_view usual = {}) const;
  /// The text of the first of the keys that has any.
  std::string first_text(std::initializer_list<std::string_view> keys) const;
  /// Rounded up. 0 if the value is not a positive number.
  std::uint32_t seconds(std::string_view key) const;
  /// The topic with its `~` replaced.
  std::string expand(std::string topic) const;
  bool names_topic_under(std::string_view prefix) const;

 private:
  std::map<std::string, Json, std::less<>> members_;
};

/// As `ConfigObject::text`, for a value that has no key.
std::string scalar_text(Json value);

}  // namespace edgestate::decode::discovery
