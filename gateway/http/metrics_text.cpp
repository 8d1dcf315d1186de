#include "gateway/http/metrics_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/http/exchange.hpp"

namespace edgestate::http {
namespace {

// These three are the format's only escapes; any other fails the whole scrape.
void append_label_value(std::string& out, std::string_view text) {
  const auto needs_escape = [](char byte) {
    return byte == '\\' || byte == '"' || byte == '\n';
  };
  while (true) {
    const auto plain =
        static_cast<std::size_t>(std::ranges::find_if(text, needs_escape) - text.begin());
    out += text.substr(0, plain);
    if (plain == text.size()) {
      return;
    }
    out += '\\';
    out += text[plain] == '\n' ? 'n' : text[plain];
    text.remove_prefix(plain + 1);
  }
}

}  // namespace

void Metric::begin(std::string& out) const {
  out += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help,
                     name.ends_with("_total") ? "counter" : "gauge");
}

void Metric::sample(std::string& out, std::initializer_list<Label> labels, Number value) const {
  out += name;
  char separator = '{';
  for (const Label& label : labels) {
    out += separator;
    out += label.name;
    out += "=\"";
    append_label_value(out, label.value);
    out += '"';
    separator = ',';
  }
  out += std::empty(labels) ? " " : "} ";
  append_json(out, to_value(value));
  out += '\n';
}

std::optional<Number> sample_of(const Value& value) {
  if (const bool* flag = std::get_if<bool>(&value)) {
    return std::int64_t{*flag};
  }
  if (const auto* text = std::get_if<std::string_view>(&value)) {
    const std::string word = lower_case(text->substr(0, 4));
    if (word == "on" || word == "off") {
      return std::int64_t{word == "on"};
    }
  }
  return number_in(value);
}

}  // namespace edgestate::http
