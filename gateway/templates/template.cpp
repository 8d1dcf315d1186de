#include "gateway/templates/template.hpp"

#include "gateway/templates/functions.hpp"
#include "gateway/templates/parser.hpp"

namespace edgestate::templates {
namespace {

bool keeps_scale(const Function& function) {
  constexpr std::string_view names[] = {"float", "int", "round", "default", "d", "is_defined"};
  return std::ranges::count(names, function.name) > 0;
}

}  // namespace

Template::Template(std::string_view source) {
  if (source.size() > max_template_bytes) {
    throw Unsupported("a template of more than 4 KiB");
  }
  Parser(source, *this).parse();
}

std::optional<std::vector<std::string_view>> Template::picked_keys() const {
  const Node* node = &nodes_[root_];
  while (node->kind == Node::Kind::call && keeps_scale(functions()[node->detail])) {
    node = &nodes_[node->child];
  }
  std::vector<std::string_view> keys;
  const bool has_path = node->kind == Node::Kind::item;
  while (node->kind == Node::Kind::item) {
    node = &nodes_[node->child];
    const Node& key = nodes_[node->sibling];
    if (key.kind != Node::Kind::constant) {
      return std::nullopt;
    }
    if (const auto* name = std::get_if<std::string_view>(&constants_[key.detail])) {
      keys.insert(keys.begin(), *name);
    } else {
      keys.clear();
    }
  }
  if (node->kind != Node::Kind::variable || (has_path && node->detail != Node::value_json)) {
    return std::nullopt;
  }
  return keys;
}

}  // namespace edgestate::templates
