#include "gateway/templates/parser.hpp"

#include <string>
#include <utility>

#include "gateway/templates/operators.hpp"

namespace edgestate::templates {
namespace {

using Kind = Node::Kind;

[[noreturn]] void refuse_name(std::string_view what, std::string_view name) {
  throw Unsupported(std::string(what) + " " + std::string(name.substr(0, 40)));
}

std::size_t find_function(Notation notation, std::string_view name) {
  for (std::size_t i = 0; i < functions().size(); ++i) {
    if (functions()[i].notation == notation && functions()[i].name == name) {
      return i;
    }
  }
  constexpr std::string_view words[] = {"the filter", "the test", "the method", "the function"};
  refuse_name(words[static_cast<std::size_t>(notation)], name);
}

std::optional<Datum> keyword_value(std::string_view name) {
  if (name == "true" || name == "True" || name == "false" || name == "False") {
    return name.ends_with("rue");
  }
  if (name == "none" || name == "None") {
    return None{};
  }
  return std::nullopt;
}

/// The place among the symbols of the one that comes next.
std::optional<std::size_t> accept_one_of(Scanner& scanner,
                                         std::initializer_list<std::string_view> symbols) {
  for (const std::string_view& symbol : symbols) {
    if (scanner.accept_operator(symbol)) {
      return &symbol - symbols.begin();
    }
  }
  return std::nullopt;
}

}  // namespace

Parser::Parser(std::string_view source, Template& result) : scanner_(source), result_(result) {
  result_.nodes_.emplace_back();
  // No string is longer than its source, so the constants' views stay valid.
  result_.strings_.reserve(source.size());
}

void Parser::parse() {
  result_.root_ = block();
  if (in_tag_) {
    refuse_name("the statement", scanner_.take_name());
  }
  if (!tuples_.empty()) {
    throw Unsupported("a tuple, other than after in");
  }
  result_.variables_ = static_cast<std::uint16_t>(variables_.size());
  result_.nodes_.shrink_to_fit();
  result_.constants_.shrink_to_fit();
}

Parser::Index Parser::add(Kind kind, const Children& children, std::size_t detail) {
  std::vector<Node>& nodes = result_.nodes_;
  for (std::size_t i = 1; i < children.size(); ++i) {
    nodes[children[i - 1]].sibling = children[i];
  }
  nodes.push_back(
      {kind, static_cast<std::uint16_t>(detail), children.empty() ? Index{} : children[0]});
  return static_cast<Index>(nodes.size() - 1);
}

Parser::Index Parser::add_constant(const Datum& datum) {
  result_.constants_.push_back(datum);
  return add(Kind::constant, {}, result_.constants_.size() - 1);
}

Parser::Index Parser::add_string(std::string_view text) {
  std::vector<char>& strings = result_.strings_;
  strings.insert(strings.end(), text.begin(), text.end());
  return add_constant(std::string_view(strings.data() + strings.size() - text.size(), text.size()));
}

Parser::Index Parser::nested(Index (Parser::*rule)()) {
  if (++depth_ > max_nesting) {
    throw Unsupported("more than 32 levels of nesting");
  }
  const Index node = (this->*rule)();
  --depth_;
  return node;
}

Parser::Index Parser::block() {
  Children parts;
  while (!scanner_.at_end() && !in_tag_) {
    if (const std::string text = scanner_.take_text(); !text.empty()) {
      parts.push_back(add_string(text));
    }
    if (scanner_.open_tag("{{")) {
      parts.push_back(expression());
      scanner_.close_tag("}}");
    } else if (scanner_.open_tag("{%")) {
      if (scanner_.accept("if")) {
        parts.push_back(if_statement());
      } else if (scanner_.accept("set")) {
        parts.push_back(set_statement());
      } else {
        in_tag_ = true;
      }
    }
  }
  // A lone value is not printed until it has to be, so that a number stays one.
  return parts.size() == 1 ? parts[0] : add(Kind::text, parts);
}

Parser::Index Parser::if_statement() {
  Children parts;
  const auto add_branch = [&] {
    scanner_.accept(":");
    scanner_.close_tag("%}");
    parts.push_back(nested(&Parser::block));
    if (!std::exchange(in_tag_, false)) {
      scanner_.refuse();
    }
  };
  do {
    parts.push_back(disjunction());
    add_branch();
  } while (scanner_.accept("elif"));
  if (scanner_.accept("else")) {
    add_branch();
  }
  if (!scanner_.accept("endif")) {
    refuse_name("the statement", scanner_.take_name());
  }
  scanner_.close_tag("%}");
  return add(Kind::choice, parts);
}

Parser::Index Parser::set_statement() {
  const std::string_view name = scanner_.take_name();
  if (name.empty() || keyword_value(name)) {
    scanner_.refuse();
  }
  scanner_.expect("=");
  const Index value = expression();
  scanner_.close_tag("%}");
  const std::size_t variable = std::ranges::find(variables_, name) - variables_.begin();
  if (variable == variables_.size()) {
    variables_.push_back(name);
  }
  return add(Kind::assign, {value}, variable);
}

Parser::Index Parser::expression() {
  Index node = disjunction();
  while (scanner_.accept("if")) {
    Children parts{disjunction(), node};
    // A chain of `else` becomes one flat node, as `elif` does, so that it adds no depth.
    while (parts.size() % 2 == 0 && scanner_.accept("else")) {
      parts.push_back(disjunction());
      if (scanner_.accept("if")) {
        parts.insert(parts.end() - 1, disjunction());
      }
    }
    if (parts.size() > 2 && scanner_.sees("if")) {
      scanner_.refuse();
    }
    node = add(Kind::choice, parts);
  }
  return node;
}

Parser::Index Parser::disjunction() {
  Index node = conjunction();
  while (scanner_.accept("or")) {
    node = add(Kind::either, {node, conjunction()});
  }
  return node;
}

Parser::Index Parser::conjunction() {
  Index node = negation();
  while (scanner_.accept("and")) {
    node = add(Kind::both, {node, negation()});
  }
  return node;
}

Parser::Index Parser::negation() {
  return scanner_.accept("not") ? add(Kind::negation, {nested(&Parser::negation)}) : comparison();
}

Parser::Index Parser::comparison() {
  Children parts{sum()};
  // In the order of `Node::Comparison`.
  while (const auto found =
             accept_one_of(scanner_, {"==", "!=", "<=", ">=", "<", ">", "in", "not"})) {
    if (*found == Node::not_in) {
      scanner_.expect("in");
    }
    const Index operand = sum();
    if (*found >= Node::in) {
      tuples_.erase(operand);
    }
    parts.push_back(add(Kind::comparison, {operand}, *found));
  }
  return parts.size() == 1 ? parts[0] : add(Kind::compare, parts);
}

Parser::Index Parser::sum() {
  Index node = concatenation();
  while (const auto found = accept_one_of(scanner_, {"+", "-"})) {
    const Arithmetic operation = *found == 0 ? Arithmetic::add : Arithmetic::subtract;
    node = add(Kind::arithmetic, {node, concatenation()}, static_cast<std::size_t>(operation));
  }
  return node;
}

Parser::Index Parser::concatenation() {
  Children parts{product()};
  while (scanner_.accept("~")) {
    parts.push_back(product());
  }
  return parts.size() == 1 ? parts[0] : add(Kind::text, parts);
}

Parser::Index Parser::product() {
  constexpr Arithmetic operations[] = {Arithmetic::multiply, Arithmetic::floor_divide,
                                       Arithmetic::divide, Arithmetic::modulo};
  Index node = filtered();
  while (const auto found = accept_one_of(scanner_, {"*", "//", "/", "%"})) {
    const Node left = result_.nodes_[node];
    if (operations[*found] == Arithmetic::modulo && left.kind == Kind::constant &&
        is<std::string_view>(result_.constants_[left.detail])) {
      throw Unsupported("formatting with %");
    }
    node = add(Kind::arithmetic, {node, filtered()}, static_cast<std::size_t>(operations[*found]));
  }
  return node;
}

Parser::Index Parser::filtered() {
  Index node = signed_operand();
  while (true) {
    if (scanner_.accept("|")) {
      const std::size_t filter = find_function(Notation::filter, scanner_.take_name());
      node = call(filter, node, scanner_.accept("("));
    } else if (scanner_.accept("is")) {
      const bool negated = scanner_.accept("not");
      const std::size_t test = find_function(Notation::test, scanner_.take_name());
      const bool open = scanner_.accept("(");
      // Jinja would take any of these words for the test's argument.
      if (!open && (scanner_.sees("if") || scanner_.sees("is") || scanner_.sees("in") ||
                    scanner_.sees("not"))) {
        scanner_.refuse();
      }
      node = call(test, node, open);
      node = negated ? add(Kind::negation, {node}) : node;
    } else {
      return node;
    }
  }
}

Parser::Index Parser::signed_operand() {
  if (const auto sign = accept_one_of(scanner_, {"+", "-"})) {
    return add(Kind::sign, {nested(&Parser::signed_operand)}, *sign);
  }
  return with_items(primary());
}

Parser::Index Parser::primary() {
  if (const std::optional<Datum> number = scanner_.take_number(false)) {
    return add_constant(*number);
  }
  if (const std::optional<std::string> text = scanner_.take_string()) {
    return add_string(*text);
  }
  if (scanner_.accept("(")) {
    const Index node = nested(&Parser::expression);
    if (scanner_.accept(",")) {
      return *tuples_.insert(collection(Kind::list, ")", {node})).first;
    }
    scanner_.expect(")");
    return node;
  }
  if (scanner_.accept("[")) {
    return collection(Kind::list, "]");
  }
  if (scanner_.accept("{")) {
    return collection(Kind::dict, "}");
  }
  return named(scanner_.take_name());
}

Parser::Index Parser::named(std::string_view name) {
  if (name.empty()) {
    scanner_.refuse();
  }
  if (const std::optional<Datum> value = keyword_value(name)) {
    return add_constant(*value);
  }
  if (const auto found = std::ranges::find(variables_, name); found != variables_.end()) {
    return add(Kind::variable, {}, found - variables_.begin());
  }
  if (!scanner_.accept("(")) {
    refuse_name("the name", name);
  }
  const std::size_t function = find_function(Notation::function, name);
  const Index subject = nested(&Parser::expression);
  if (!scanner_.sees(")")) {
    scanner_.expect(",");
  }
  return call(function, subject, true);
}

Parser::Index Parser::with_items(Index subject) {
  while (true) {
    if (scanner_.accept("[")) {
      subject = add(Kind::item, {subject, nested(&Parser::expression)});
      scanner_.expect("]");
    } else if (!scanner_.accept(".")) {
      return subject;
    } else if (const std::optional<Datum> index = scanner_.take_number(true)) {
      subject = add(Kind::item, {subject, add_constant(*index)});
    } else if (const std::string_view name = scanner_.take_name(); name.empty()) {
      scanner_.refuse();
    } else if (scanner_.accept("(")) {
      subject = call(find_function(Notation::method, name), subject, true);
    } else {
      subject = add(Kind::item, {subject, add_string(name)});
    }
  }
}

Parser::Index Parser::collection(Kind kind, std::string_view closer, Children parts) {
  while (!scanner_.accept(closer)) {
    parts.push_back(nested(&Parser::expression));
    if (kind == Kind::dict) {
      scanner_.expect(":");
      parts.push_back(nested(&Parser::expression));
    }
    if (!scanner_.sees(closer)) {
      scanner_.expect(",");
    }
  }
  return add(kind, parts);
}

Parser::Index Parser::call(std::size_t function, Index subject, bool open) {
  const Function& called = functions()[function];
  Children parts{subject};
  std::array<bool, max_arguments> given{};
  while (open && !scanner_.accept(")")) {
    std::size_t place = parts.size() - 1;
    Scanner ahead = scanner_;
    if (const std::string_view name = ahead.take_name();
        !name.empty() && !ahead.sees("==") && ahead.accept("=")) {
      place = std::ranges::find(called.parameters, name) - called.parameters.begin();
      scanner_ = ahead;
    }
    if (place >= max_arguments || called.parameters[place].empty() ||
        std::exchange(given[place], true)) {
      refuse_name("these arguments to", called.name);
    }
    parts.push_back(add(Kind::argument, {nested(&Parser::expression)}, place));
    if (!scanner_.sees(")")) {
      scanner_.expect(",");
    }
  }
  if (std::count(given.begin(), given.begin() + called.required, false) > 0) {
    refuse_name("these arguments to", called.name);
  }
  return add(Kind::call, parts, function);
}

}  // namespace edgestate::templates
