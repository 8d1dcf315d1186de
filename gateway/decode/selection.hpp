#pragma once

#include <list>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/decode/availability.hpp"
#include "gateway/decode/fields.hpp"
#include "gateway/decode/source_config.hpp"
#include "storage/live/evidence.hpp"

namespace edgestate::decode {

/// What the user says to take from a source's messages: its lists, its words, and `relayed`.
class Selection {
 public:
  explicit Selection(const SourceConfig& config);
  Selection(const Selection&) = delete;
  Selection& operator=(const Selection&) = delete;

  const AvailabilityWords& words() const { return words_; }
  bool is_relayed() const { return config_.relayed; }
  bool takes_device(std::string_view id) const;
  /// Takes out the values that are not wanted, and marks those that mean "no reading". Deletions
  /// stay: they may cover wanted fields.
  void narrow(Fields& fields) const;

 private:
  const SourceConfig& config_;
  AvailabilityWords words_;
  std::vector<Value> no_reading_;
  std::list<std::string> no_reading_text_;
};

}  // namespace edgestate::decode
