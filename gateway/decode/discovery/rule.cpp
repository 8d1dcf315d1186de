#include "gateway/decode/discovery/rule.hpp"

#include "gateway/decode/words.hpp"

namespace edgestate::decode::discovery {

Rule::Rule(const Input& input)
    : form(input.form), words(input.words), template_text(input.template_text) {
  if (!template_text.empty()) {
    program.emplace(template_text);
  }
}

std::optional<std::size_t> Rule::find_word(std::string_view text) const {
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (spells(text, {words[i]})) {
      return i;
    }
  }
  return std::nullopt;
}

std::shared_ptr<const Rule> RulePool::rule_for(const Input& input) {
  std::size_t hash = std::hash<std::string>{}(input.template_text);
  for (const std::string& word : input.words) {
    hash = hash * 31 + std::hash<std::string>{}(word);
  }
  for (auto [entry, end] = rules_.equal_range(hash); entry != end; ++entry) {
    std::shared_ptr<const Rule> rule = entry->second.lock();
    if (rule->form == input.form && rule->template_text == input.template_text &&
        rule->words == input.words) {
      return rule;
    }
  }
  const auto forget = [this, hash](const Rule* rule) {
    for (auto [entry, end] = rules_.equal_range(hash); entry != end;) {
      entry = entry->second.expired() ? rules_.erase(entry) : std::next(entry);
    }
    delete rule;
  };
  std::shared_ptr<const Rule> rule(new Rule(input), forget);
  rules_.emplace(hash, rule);
  return rule;
}

}  // namespace edgestate::decode::discovery
