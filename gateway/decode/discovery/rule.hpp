#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "gateway/decode/discovery/entity.hpp"
#include "gateway/templates/template.hpp"

namespace edgestate::decode::discovery {

/// How to read a payload. Entities that read theirs alike share one.
struct Rule {
  explicit Rule(const Input& input);

  /// The place of the text among the words, in any letter case.
  std::optional<std::size_t> find_word(std::string_view text) const;

  Form form;
  std::vector<std::string> words;
  std::string template_text;
  /// None reads the whole payload.
  std::optional<templates::Template> program;
};

/// Must outlive the rules that it gives.
class RulePool {
 public:
  /// Throws `templates::Unsupported`.
  std::shared_ptr<const Rule> rule_for(const Input& input);

 private:
  /// By the hash of their template and words.
  std::unordered_multimap<std::size_t, std::weak_ptr<const Rule>> rules_;
};

}  // namespace edgestate::decode::discovery
