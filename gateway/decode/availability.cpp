#include "gateway/decode/availability.hpp"

#include <algorithm>
#include <iterator>

#include "gateway/core/text.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace {

std::string normal_word(std::string_view word) {
  return fold_case(trim(word));
}

}  // namespace

Evidence availability_of_flag(std::string_view word) {
  if (spells(word, {"true"})) {
    return Evidence::online;
  }
  return spells(word, {"false"}) ? Evidence::offline : Evidence::none;
}

AvailabilityWords::AvailabilityWords(const SourceConfig& config) {
  std::ranges::transform(config.online_words, std::back_inserter(online_), normal_word);
  std::ranges::transform(config.offline_words, std::back_inserter(offline_), normal_word);
}

Evidence AvailabilityWords::of(std::string_view word, Evidence usual) const {
  if (online_.empty() && offline_.empty()) {
    return usual;
  }
  const std::string normal = normal_word(word);
  if (std::ranges::count(online_, normal) > 0) {
    return Evidence::online;
  }
  return std::ranges::count(offline_, normal) > 0 ? Evidence::offline : usual;
}

Evidence AvailabilityWords::of(std::string_view word) const {
  if (spells(word, {"online"})) {
    return of(word, Evidence::online);
  }
  return of(word, spells(word, {"offline"}) ? Evidence::offline : Evidence::none);
}

Evidence AvailabilityWords::of_any(std::string_view word) const {
  if (spells(word, {"connected", "up", "alive", "true", "1"})) {
    return of(word, Evidence::online);
  }
  if (spells(word, {"disconnected", "connection lost", "lost", "down", "dead", "false", "0"})) {
    return of(word, Evidence::offline);
  }
  return of(word);
}

Evidence AvailabilityWords::of_any(Json value) const {
  if (const std::optional<std::string_view> text = value.text()) {
    return of_any(trim(*text));
  }
  const std::optional<Value> scalar = value.scalar();
  if (!scalar) {
    return Evidence::none;
  }
  std::string text;
  append_json(text, *scalar);
  return of_any(text);
}

Evidence AvailabilityWords::in(Payload& payload, std::string_view key) const {
  if (const Evidence bare = of_any(payload.word()); bare != Evidence::none) {
    return bare;
  }
  const Json json = payload.metadata();
  if (!json.is_object()) {
    return of_any(json);
  }
  if (!key.empty()) {
    return of_any(json.at_flattened(key));
  }
  const Evidence state = of_any(json["state"]);
  return state != Evidence::none ? state : of_any(json["status"]);
}

}  // namespace edgestate::decode
