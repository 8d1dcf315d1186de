#pragma once

#include <set>
#include <string_view>
#include <vector>

#include "gateway/templates/functions.hpp"
#include "gateway/templates/scanner.hpp"
#include "gateway/templates/template.hpp"

namespace edgestate::templates {

/// Builds a template's tree by recursive descent, with Jinja's order of operators.
class Parser {
 public:
  Parser(std::string_view source, Template& result);

  /// Throws `Unsupported`.
  void parse();

 private:
  using Index = std::uint16_t;
  using Children = std::vector<Index>;

  Index add(Node::Kind kind, const Children& children, std::size_t detail = 0);
  Index add_constant(const Datum& datum);
  Index add_string(std::string_view text);
  Index nested(Index (Parser::*rule)());

  /// Stops at the end, or inside a tag that is neither `if` nor `set`.
  Index block();
  Index if_statement();
  Index set_statement();

  // From the loosest to the tightest.
  Index expression();
  Index disjunction();
  Index conjunction();
  Index negation();
  Index comparison();
  Index sum();
  Index concatenation();
  Index product();
  Index filtered();
  Index signed_operand();
  Index primary();

  Index named(std::string_view name);
  Index with_items(Index subject);
  Index collection(Node::Kind kind, std::string_view closer, Children parts = {});
  /// `open` says that a bracket was taken, and so arguments follow.
  Index call(std::size_t function, Index subject, bool open);

  Scanner scanner_;
  Template& result_;
  std::vector<std::string_view> variables_{"value", "value_json"};
  std::size_t depth_ = 0;
  bool in_tag_ = false;
  /// The tuples that do not follow `in`. They are refused: a tuple is held as a list, and only
  /// after `in` do the two behave alike.
  std::set<Index> tuples_;
};

}  // namespace edgestate::templates
