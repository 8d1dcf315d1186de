#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/decode/presets/homie/property.hpp"

namespace edgestate::decode::homie {

/// Takes new datatypes for the message's device, and reads its properties' last texts again.
class Retyping {
 public:
  explicit Retyping(Decoding& message) : message_(message) {}

  /// `field` and the property's text must last as long as the message.
  void declare(std::string_view field, Property property, Datatype datatype);
  /// Leaves the property's value as it is.
  void forget(std::string_view field, Property property);
  void add_note(const NoteChange& note) { notes_.push_back(note); }

  /// Stores the datatypes along with `observation`, and then the values, which keep their times.
  Verdict submit(Observation observation = {});

 private:
  struct Held {
    std::string json;
    Stamp stamp;
  };

  std::vector<FieldChange> read(std::string_view field, std::string_view text, Datatype datatype);
  /// None if the store did not take these changes, or has dropped or replaced them since.
  std::optional<Stamp> stamp_of(const std::vector<FieldChange>& changes);
  void retype(std::string_view field, const Property& property, Datatype datatype);

  Decoding& message_;
  std::vector<NoteChange> notes_;
  std::optional<std::map<std::string, Held, std::less<>>> held_;
  /// By origin, because one observation can carry only one.
  std::map<Origin, std::vector<FieldChange>> changes_;
  std::size_t change_count_ = 0;
};

}  // namespace edgestate::decode::homie
