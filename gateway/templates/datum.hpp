#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <variant>

namespace edgestate::templates {

struct Undefined {};
struct None {};
struct List;
struct Dict;

/// A value in a template, with Python's types. It owns nothing. `uint64_t` is only for integers of
/// a payload that are too large for `int64_t`.
using Datum = std::variant<Undefined, None, bool, std::int64_t, std::uint64_t, double,
                           std::string_view, const List*, const Dict*>;

struct List {
  std::span<const Datum> items;
};

struct Member {
  Datum key;
  Datum value;
};

struct Dict {
  /// Of a repeated key, the last counts.
  std::span<const Member> members;
};

template <typename Type>
bool is(const Datum& datum) {
  return std::holds_alternative<Type>(datum);
}

inline bool is_container(const Datum& datum) {
  return is<const List*>(datum) || is<const Dict*>(datum);
}

}  // namespace edgestate::templates
