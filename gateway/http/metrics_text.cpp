#include "gateway/http/metrics_text.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/core/text.hpp"
#include "gateway/http/exchange.hpp"

namespace edgestate::http {
namespace {

/// U+0080 to U+009F.
bool starts_with_c1_control(std::string_view text) {
  return text.starts_with('\xC2') && text.size() > 1 && static_cast<unsigned char>(text[1]) < 0xA0;
}

bool starts_with_hex_escape(std::string_view text) {
  return text.starts_with("\\x") && text.size() >= 4 &&
         text.substr(2, 2).find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

// The format has escapes only for a backslash, a quote and a line feed; any other fails the whole
// scrape. So a control character becomes the text \xNN, and so does the backslash of a name that
// already holds such text, which keeps different names apart.
void append_label_value(std::string& out, std::string_view text) {
  const auto may_need_escape = [](unsigned char byte) {
    return byte < ' ' || byte == '\\' || byte == '"' || byte == 0x7F || byte == 0xC2;
  };
  while (true) {
    const auto plain =
        static_cast<std::size_t>(std::ranges::find_if(text, may_need_escape) - text.begin());
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) {
      return;
    }
    if (starts_with_c1_control(text)) {
      text.remove_prefix(1);
    }
    const char byte = text.front();
    if (byte == '\xC2') {
      out += byte;
    } else if (byte == '\n') {
      out += "\\n";
    } else if (byte == '"' || (byte == '\\' && !starts_with_hex_escape(text))) {
      out += '\\';
      out += byte;
    } else {
      out += fmt::format("\\\\x{:02x}", static_cast<unsigned char>(byte));
    }
    text.remove_prefix(1);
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
