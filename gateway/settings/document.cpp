#include "gateway/settings/document.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <sstream>

#include "gateway/core/text.hpp"
#include "gateway/settings/spelling.hpp"
#include "gateway/settings/syntax_advice.hpp"

namespace edgestate {

struct Entry::Node {
  struct File {
    std::filesystem::path path;
    toml::table top;
  };

  std::shared_ptr<const File> file;
  const toml::node* value;
  /// The keys that lead here, such as "group.ttl".
  std::string name;

  Node child(std::string_view key, const toml::node& child_value) const {
    return {file, &child_value, name.empty() ? std::string(key) : fmt::format("{}.{}", name, key)};
  }

  std::string place() const {
    const auto line = value->source().begin.line;
    const std::string path = printable(file->path.string());
    return line == 0 ? path : fmt::format("{}:{}", path, line);
  }

  std::string origin() const { return fmt::format("{}: {}", place(), printable(name)); }

  [[noreturn]] void fail(std::string_view cause) const { Setting{{}, origin()}.fail(cause); }

  const toml::table& table() const {
    if (!value->is_table()) {
      fail("must be a table, such as { key = \"value\" }");
    }
    return *value->as_table();
  }

  /// A table's children, in the file's order.
  std::vector<std::pair<std::string_view, const toml::node*>> children() const {
    std::vector<std::pair<std::string_view, const toml::node*>> found;
    for (const auto& [key, child_value] : table()) {
      found.emplace_back(key.str(), &child_value);
    }
    std::ranges::sort(found, [](const auto& a, const auto& b) {
      return a.second->source().begin < b.second->source().begin;
    });
    return found;
  }

  void check_keys(const KnownKeys& keys) const {
    const auto known = keys.of(name);
    if (known.empty()) {
      return;
    }
    if (const toml::array* array = value->as_array()) {
      for (const toml::node& element : *array) {
        Node{file, &element, name}.check_keys(keys);
      }
    }
    if (!value->is_table()) {
      return;
    }
    std::set<std::string> seen;
    for (const auto& [written, child_value] : children()) {
      const std::string key = lower_case(written);
      const Node entry = child(key, *child_value);
      if (std::ranges::count(known, key) == 0) {
        throw ConfigError(fmt::format("{}: unknown key {}{}{}; {}", entry.place(),
                                      in_quotes(written), name.empty() ? "" : " in ", name,
                                      keys.advice(name, key)));
      }
      if (!seen.insert(key).second) {
        entry.fail("given twice, in different letter case; keep one");
      }
      entry.check_keys(keys);
    }
  }
};

Entry::Entry(Node node) : node_(std::make_shared<const Node>(std::move(node))) {}

Entry Entry::parse(std::string_view text, const std::filesystem::path& file,
                   const KnownKeys& keys) {
  auto parsed = std::make_shared<Node::File>();
  parsed->path = file;
  if (const auto fault = find_text_fault(text)) {
    throw ConfigError(
        fmt::format("{}:{}: {}", printable(file.string()), fault->line, fault->cause));
  }
  try {
    parsed->top = toml::parse(text);
  } catch (const toml::parse_error& error) {
    const std::size_t line = error.source().begin.line;
    throw ConfigError(fmt::format("{}:{}: {}", printable(file.string()), line,
                                  syntax_advice(text, line, error.description())));
  }
  Node top{parsed, &parsed->top, ""};
  top.check_keys(keys);
  return Entry{std::move(top)};
}

std::optional<Entry> Entry::find(std::string_view key) const {
  for (const auto& [written, value] : node_->table()) {
    if (lower_case(written.str()) == key) {
      return Entry{node_->child(key, value)};
    }
  }
  return std::nullopt;
}

Entry Entry::table(std::string_view key) const {
  static const toml::table empty;
  const auto found = find(key);
  if (found && !found->node_->value->is_table()) {
    found->fail(fmt::format("must be one table; write [{}] above its keys", key));
  }
  return found ? *found : Entry{node_->child(key, empty)};
}

std::vector<Entry> Entry::tables(std::string_view key) const {
  const auto found = find(key);
  if (!found) {
    return {};
  }
  if (!found->node_->value->is_array()) {
    found->fail(fmt::format("write [[{}]], with double brackets, above each one's keys", key));
  }
  return found->elements();
}

std::vector<Entry> Entry::elements() const {
  const toml::array* array = node_->value->as_array();
  if (array == nullptr) {
    return {*this};
  }
  std::vector<Entry> found;
  for (const toml::node& element : *array) {
    found.push_back(Entry{Node{node_->file, &element, node_->name}});
  }
  return found;
}

std::vector<std::pair<std::string, Entry>> Entry::pairs() const {
  std::vector<std::pair<std::string, Entry>> found;
  for (const auto& [key, value] : node_->children()) {
    const Entry entry{node_->child(key, *value)};
    if (!value->is_table()) {
      found.emplace_back(key, entry);
      continue;
    }
    for (const auto& [inner_key, inner] : entry.pairs()) {
      found.emplace_back(fmt::format("{}.{}", key, inner_key), inner);
    }
  }
  return found;
}

void Entry::read(std::string_view key, std::string& target) const {
  if (const auto entry = find(key)) {
    target = entry->string();
  }
}

void Entry::read(std::string_view key, std::vector<std::string>& target) const {
  if (const auto entry = find(key)) {
    for (const Entry& element : entry->elements()) {
      target.push_back(element.string());
    }
  }
}

void Entry::read(std::string_view key, bool& target) const {
  if (const auto entry = find(key)) {
    target = entry->boolean();
  }
}

Setting Entry::text() const {
  const auto* value = node_->value->as_string();
  if (value == nullptr) {
    fail("must be text in double quotes");
  }
  if (value->get().find('\0') != std::string::npos) {
    fail("must not hold a NUL character");
  }
  return {value->get(), node_->origin()};
}

std::string Entry::string() const {
  std::string value = text().text;
  if (value.empty()) {
    fail("is empty; give a value, or leave it out");
  }
  return value;
}

bool Entry::boolean() const {
  const auto* value = node_->value->as_boolean();
  if (value == nullptr) {
    fail("must be true or false, without quotes");
  }
  return value->get();
}

Setting Entry::setting() const {
  return node_->value->is_number() ? Setting{json(), node_->origin()} : text();
}

Setting Entry::path() const {
  return {(folder() / string()).string(), node_->origin()};
}

std::filesystem::path Entry::folder() const {
  return node_->file->path.parent_path();
}

std::string Entry::json() const {
  const toml::node& value = *node_->value;
  if (const auto* integer = value.as_integer()) {
    return fmt::to_string(integer->get());
  }
  if (const auto* number = value.as_floating_point()) {
    if (!std::isfinite(number->get())) {
      fail("must be a finite number");
    }
    return fmt::to_string(number->get());
  }
  if (!value.is_string() && !value.is_boolean()) {
    fail("must be text in double quotes, a number, true or false");
  }
  std::ostringstream out;
  out << toml::json_formatter{value, toml::format_flags::allow_unicode_strings};
  return out.str();
}

void Entry::fail(std::string_view cause) const {
  node_->fail(cause);
}

}  // namespace edgestate
