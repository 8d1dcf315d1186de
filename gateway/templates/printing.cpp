#include "gateway/templates/printing.hpp"

#include <charconv>
#include <cmath>
#include <string>

#include "gateway/templates/operators.hpp"
#include "gateway/templates/strings.hpp"

namespace edgestate::templates {
namespace {

/// Writes a value as Python source or as JSON.
class Printer {
 public:
  Printer(bool json, Workspace& work) : json_(json), work_(work) {}

  std::string_view text_of(const Datum& datum) {
    print(datum);
    return work_.keep(out_);
  }

  void operator()(Undefined /*nothing*/) {
    if (json_) {
      work_.fail(wrong_type);
    }
    out_ += "Undefined";
  }

  void operator()(None /*nothing*/) { either("None", "null"); }
  void operator()(bool flag) { either(flag ? "True" : "False", flag ? "true" : "false"); }
  void operator()(std::int64_t integer) { out_ += std::to_string(integer); }
  void operator()(std::uint64_t integer) { out_ += std::to_string(integer); }

  void operator()(double real) {
    if (std::isnan(real)) {
      return either("nan", "NaN");
    }
    if (std::isinf(real)) {
      out_ += real < 0 ? "-" : "";
      return either("inf", "Infinity");
    }
    const bool plain = real == 0 || (std::abs(real) >= 1e-4 && std::abs(real) < 1e16);
    const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
    std::array<char, 32> digits{};
    out_.append(digits.begin(), std::to_chars(digits.begin(), digits.end(), real, format).ptr);
    out_ += plain && real == std::trunc(real) ? ".0" : "";
  }

  void operator()(std::string_view text) {
    if (!work_.spend(text.size())) {
      return;
    }
    const bool has_only_single = text.find('\'') != text.npos && text.find('"') == text.npos;
    const char quote = json_ || has_only_single ? '"' : '\'';
    out_ += quote;
    while (!text.empty()) {
      print_character(code_of(take_character(text)), quote);
    }
    out_ += quote;
  }

  void operator()(const List* list) {
    out_ += '[';
    for (std::size_t i = 0; i < list->items.size() && !work_.failed(); ++i) {
      out_ += i > 0 ? ", " : "";
      print(list->items[i]);
    }
    out_ += ']';
  }

  void operator()(const Dict* dict) {
    std::vector<Member> members = distinct_members(*dict, work_);
    if (json_) {
      std::ranges::stable_sort(members, [this](const Member& left, const Member& right) {
        return std::is_lt(order(left.key, right.key, work_));
      });
    }
    out_ += '{';
    for (std::size_t i = 0; i < members.size(); ++i) {
      const char* quote = json_ && !is<std::string_view>(members[i].key) ? "\"" : "";
      out_ += i > 0 ? ", " : "";
      out_ += quote;
      print(members[i].key);
      out_ += quote;
      out_ += ": ";
      print(members[i].value);
    }
    out_ += '}';
  }

 private:
  void print(const Datum& datum) {
    constexpr std::size_t usual_length = 8;
    if (work_.spend(usual_length)) {
      std::visit(*this, datum);
    }
  }

  void either(std::string_view python, std::string_view json) { out_ += json_ ? json : python; }

  void print_character(char32_t code, char quote) {
    const std::u32string_view named = json_ ? U"\n\r\t\b\f" : U"\n\r\t";
    const bool is_control = code < 0x20 || (code >= 0x7F && code <= 0xA0);
    if (code == U'\\' || code == static_cast<char32_t>(quote)) {
      out_ += {'\\', static_cast<char>(code)};
    } else if (const std::size_t place = named.find(code); place != named.npos) {
      out_ += {'\\', "nrtbf"[place]};
    } else if (json_ && code > 0xFFFF) {
      print_escape("\\u", 0xD800 + ((code - 0x10000) >> 10), 4);
      print_escape("\\u", 0xDC00 + (code & 0x3FF), 4);
    } else if (json_ &&
               (is_control || code > 0x7F || std::u32string_view(U"<>&'").find(code) < 4)) {
      print_escape("\\u", code, 4);
    } else if (is_control) {
      print_escape("\\x", code, 2);
    } else {
      append_character(out_, code);
    }
  }

  void print_escape(std::string_view prefix, char32_t code, int digits) {
    out_ += prefix;
    while (digits-- > 0) {
      out_ += "0123456789abcdef"[code >> (4 * digits) & 15];
    }
  }

  bool json_;
  Workspace& work_;
  std::string out_;
};

}  // namespace

std::string_view to_text(const Datum& datum, Workspace& work) {
  if (const auto* text = std::get_if<std::string_view>(&datum)) {
    return work.spend(text->size()) ? *text : "";
  }
  return is<Undefined>(datum) ? "" : Printer(false, work).text_of(datum);
}

std::string_view to_json(const Datum& datum, Workspace& work) {
  return Printer(true, work).text_of(datum);
}

}  // namespace edgestate::templates
