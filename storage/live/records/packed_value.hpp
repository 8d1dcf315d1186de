#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "storage/live/records/text_table.hpp"
#include "storage/live/value.hpp"

namespace edgestate::live {

enum class TextKind : std::uint8_t { string, array, note, durable_note };

/// A value or a note as a record holds it: a tag byte, then as few bytes as give it back exactly.
/// 21.5 takes three in all. Equal values have equal bytes, unless they are in blobs.
class PackedValue {
 public:
  /// Longer text goes in a blob, so that a record stays cheap to rewrite.
  static constexpr std::size_t longest_inline_text = 128;
  static constexpr std::size_t blob_bytes = 9;

  PackedValue() = default;
  /// A view of the packed value that starts at `bytes`.
  static PackedValue at(const char* bytes);

  /// These write at `out`. A scalar is a bool or a number. Text must not be longer than
  /// `longest_inline_text`.
  static PackedValue pack_scalar(char* out, const Value& value);
  static PackedValue pack_text(char* out, TextKind kind, std::string_view text);
  static PackedValue pack_blob(char* out, TextKind kind, TextId blob, std::size_t length);

  std::string_view bytes() const { return bytes_; }
  bool is_note() const { return is_text() && text_kind() >= TextKind::note; }
  bool is_blob() const { return form() == Form::blob; }

  /// For text, inline or in a blob.
  TextKind text_kind() const { return static_cast<TextKind>(detail()); }
  std::string_view text(const TextTable& texts, std::string& scratch) const;

  /// For blobs.
  TextId blob() const;
  std::size_t blob_length() const;

  /// For anything but a note.
  Value unpack(const TextTable& texts, std::string& scratch) const;

 private:
  /// The tag's low four bits. The high four are a bool, a count of decimals, or a `TextKind`.
  enum class Form : std::uint8_t { boolean, natural, negative, decimal, binary, text, blob };

  PackedValue(const char* begin, const char* end) : bytes_(begin, end) {}

  static char tag(Form form, unsigned detail = 0);
  static PackedValue pack_varint(char* out, char tag, std::uint64_t number);
  static PackedValue pack_float(char* out, double number);

  Form form() const { return static_cast<Form>(bytes_.front() & 15); }
  unsigned detail() const { return static_cast<unsigned char>(bytes_.front()) >> 4; }
  bool is_text() const { return form() >= Form::text; }
  std::uint64_t varint() const;

  std::string_view bytes_;
};

}  // namespace edgestate::live
