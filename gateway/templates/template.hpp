#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>
#include <vector>

#include "gateway/templates/datum.hpp"

/// The part of Jinja that Home Assistant's discovery configs use to read a payload.
namespace edgestate::templates {

inline constexpr std::size_t max_template_bytes = 4096;
inline constexpr std::size_t max_nesting = 32;

/// Its text names what is not supported, such as "the filter regex_replace".
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One node of a template's syntax tree. Nodes name each other by index, and 0 is none.
struct Node {
  enum class Kind : std::uint8_t {
    constant,  ///< `detail` is the constant's index.
    variable,  ///< `detail` is the variable's index.
    assign,    ///< Likewise.
    item,
    list,
    dict,        ///< Keys and values take turns.
    call,        ///< `detail` is the function's index. The subject, then `argument` nodes.
    argument,    ///< `detail` is the parameter's index.
    arithmetic,  ///< `detail` is an `Arithmetic`.
    compare,     ///< An operand, then `comparison` nodes.
    comparison,  ///< `detail` is a `Comparison`.
    both,
    either,
    negation,
    sign,    ///< `detail` is 1 for a minus.
    choice,  ///< Conditions and results take turns. One more is the `else`.
    text,    ///< Its children, printed one after the other.
  };

  enum Comparison : std::uint8_t { equal, unequal, at_most, at_least, less, greater, in, not_in };
  enum Variable : std::uint8_t { value, value_json };

  Kind kind = Kind::text;
  std::uint16_t detail = 0;
  std::uint16_t child = 0;
  std::uint16_t sibling = 0;
};

/// A parsed template. A `Renderer` runs it.
class Template {
 public:
  /// The source is valid UTF-8. Throws `Unsupported`, also for what is an error of syntax.
  explicit Template(std::string_view source);
  Template(const Template&) = delete;
  Template& operator=(const Template&) = delete;

  /// If the template only picks a value, and cannot change its scale: the keys that lead to it in
  /// the payload, up to the first array. There are none if it is the whole payload.
  std::optional<std::vector<std::string_view>> picked_keys() const;

 private:
  friend class Parser;
  friend class Renderer;

  std::vector<Node> nodes_;
  std::vector<Datum> constants_;
  /// What the constants point into.
  std::vector<char> strings_;
  std::uint16_t root_ = 0;
  std::uint16_t variables_ = 0;
};

}  // namespace edgestate::templates
