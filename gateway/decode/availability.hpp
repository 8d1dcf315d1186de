#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gateway/decode/payload.hpp"
#include "gateway/decode/source_config.hpp"
#include "storage/live/evidence.hpp"

namespace edgestate::decode {

/// `true` or `false`, in any letter case.
Evidence availability_of_flag(std::string_view word);

/// The words in which a source says that something is online or offline. Each function gives
/// `Evidence::none` for a word that it does not know.
class AvailabilityWords {
 public:
  explicit AvailabilityWords(const SourceConfig& config);

  /// For a preset: the user's words beat `usual`, which is what the preset makes of the word.
  Evidence of(std::string_view word, Evidence usual) const;
  /// The same, for a preset whose words are `online` and `offline`.
  Evidence of(std::string_view word) const;

  /// For a custom source: the user's words or the common ones, bare or in an object. In an object
  /// the word is under `key` or, if that is empty, under `state` or `status`.
  Evidence in(Payload& payload, std::string_view key = {}) const;

 private:
  Evidence of_any(std::string_view word) const;
  Evidence of_any(Json value) const;

  std::vector<std::string> online_;
  std::vector<std::string> offline_;
};

}  // namespace edgestate::decode
