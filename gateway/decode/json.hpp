#pragma once

// Private to this folder, which is compiled as one unit: simdjson's header is slow to compile.
#include <simdjson.h>

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "gateway/decode/words.hpp"
#include "storage/live/value.hpp"

namespace edgestate::decode {

inline constexpr std::size_t max_json_depth = 32;

/// A value in a parsed payload, or its absence. Reading it as the wrong type gives nothing, so that
/// lookups chain. Valid until its parser next parses. Loops over every field take it by reference,
/// as copying one just written stalls the processor.
class Json {
 public:
  /// Stands in for an unquoted `nan`, which no JSON parser takes. U+FFFF is a noncharacter, which
  /// Unicode sets aside for such use.
  static constexpr std::string_view no_reading_mark = "\uFFFFnan\uFFFF";

  Json() = default;
  explicit Json(simdjson::dom::element element) : element_(element), present_(true) {}

  explicit operator bool() const { return present_; }
  bool is_object() const { return present_ && element_.is_object(); }
  bool is_array() const { return present_ && element_.is_array(); }
  bool is_number() const { return present_ && element_.is_number(); }
  bool is_bool() const { return present_ && element_.is_bool(); }
  bool is_null() const { return present_ && element_.is_null(); }
  bool is_true() const { return scalar() == Value{true}; }
  bool is_no_reading() const { return raw_text() == no_reading_mark; }

  /// Null if it is absent.
  const simdjson::dom::element* element() const { return present_ ? &element_ : nullptr; }
  /// A bool, number or string.
  std::optional<Value> scalar() const;
  std::optional<double> number() const;
  std::optional<std::string_view> text() const;
  /// A non-empty string, or an integer in decimal: what can name a device or a field.
  std::optional<std::string_view> as_name(std::string& buffer) const;

  /// An object's member; of a repeated key, the last.
  Json operator[](std::string_view key) const;
  /// Several members, in one pass over the object.
  template <typename... Keys>
  [[gnu::flatten]] std::array<Json, sizeof...(Keys)> pick(const Keys&... keys) const {
    std::array<Json, sizeof...(Keys)> found;
    for_each_member([&](std::string_view key, const Json& value) {
      if (const std::size_t at = index_among(key, keys...); at < found.size()) {
        found[at] = value;
      }
    });
    return found;
  }
  /// The member that would flatten to this name.
  Json at_flattened(std::string_view name) const;

  /// Returns whether it is a bool, number or string, and if so calls `visit` with it.
  template <typename Visit>
  bool visit_scalar(Visit visit) const {
    using Type = simdjson::dom::element_type;
    switch (present_ ? element_.type() : Type::NULL_VALUE) {
      case Type::BOOL:
        visit(element_.get_bool().value_unsafe());
        return true;
      case Type::INT64:
        visit(element_.get_int64().value_unsafe());
        return true;
      case Type::UINT64:
        visit(element_.get_uint64().value_unsafe());
        return true;
      case Type::DOUBLE:
        visit(element_.get_double().value_unsafe());
        return true;
      case Type::STRING:
        if (const std::optional<std::string_view> string = text()) {
          visit(*string);
          return true;
        }
        return false;
      default:
        return false;
    }
  }

  template <typename Visit>
  void for_each_member(Visit visit) const {
    if (is_object()) {
      const simdjson::dom::object object = element_.get_object().value_unsafe();
      for (const simdjson::dom::key_value_pair member : object) {
        visit(member.key, Json{member.value});
      }
    }
  }

  template <typename Visit>
  void for_each_element(Visit visit) const {
    if (is_array()) {
      const simdjson::dom::array array = element_.get_array().value_unsafe();
      for (const simdjson::dom::element element : array) {
        visit(Json{element});
      }
    }
  }

 private:
  std::optional<std::string_view> raw_text() const;

  simdjson::dom::element element_;
  bool present_ = false;
};

/// Parses JSON as devices write it: with unquoted `nan` and `inf`, `.5`, and integers of any size.
class JsonParser {
 public:
  /// Absent if the text is not JSON. Throws `Rejection` if it is nested too deeply.
  Json parse(std::string_view text);
  /// Gives back the memory that an unusually large text took.
  void shrink();

 private:
  simdjson::error_code parse_padded(std::size_t length, simdjson::dom::element& root);

  simdjson::dom::parser parser_;
  std::string padded_;
};

[[noreturn]] void reject_too_deep();

}  // namespace edgestate::decode
