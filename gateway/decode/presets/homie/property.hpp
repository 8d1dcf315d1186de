#pragma once

#include <optional>
#include <string_view>

#include "gateway/decode/decoding.hpp"

namespace edgestate::decode::homie {

/// The convention's datatypes, by how their text is read. A boolean reads as `unknown` does.
enum class Datatype : char { unknown = '?', text = 't', integer = 'i', real = 'r', json = 'j' };

Datatype datatype_named(std::string_view name);

/// Adds what the text means under the datatype. `text` must last as long as the message.
void add_typed(Decoding& message, std::string_view field, std::string_view text, Datatype datatype);

/// What is remembered of a property, in a note under its field's name. A value may come before its
/// datatype, so its text is kept.
struct Property {
  Datatype declared = Datatype::unknown;
  /// What `text` was last read as.
  Datatype read_as = Datatype::unknown;
  std::optional<std::string_view> text;

  static Property from_note(std::string_view bytes);
  /// Deletes the note if there is nothing to remember.
  NoteChange to_note(Fields& fields, std::string_view field) const;
};

}  // namespace edgestate::decode::homie
