#include "gateway/templates/scanner.hpp"

#include <algorithm>
#include <charconv>

#include "gateway/templates/strings.hpp"
#include "gateway/templates/template.hpp"

namespace edgestate::templates {
namespace {

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

bool is_of_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || is_digit(c);
}

std::size_t span_of(std::string_view text, bool (*belongs)(char)) {
  return std::ranges::find_if_not(text, belongs) - text.begin();
}

/// The length of the digits, with their fraction and exponent if they have them.
std::size_t real_length(std::string_view text) {
  std::size_t length = span_of(text, is_digit);
  for (const std::string_view mark : {".", "e", "e+", "e-", "E", "E+", "E-"}) {
    const std::string_view rest = text.substr(length);
    if (rest.starts_with(mark) && span_of(rest.substr(mark.size()), is_digit) > 0) {
      length += mark.size() + span_of(rest.substr(mark.size()), is_digit);
    }
  }
  return length;
}

}  // namespace

Scanner::Scanner(std::string_view source) : rest_(strip(source)) {}

bool Scanner::skip(std::string_view text) {
  const bool found = rest_.starts_with(text);
  rest_.remove_prefix(found ? text.size() : 0);
  return found;
}

std::string Scanner::take_text() {
  std::string text;
  while (true) {
    std::size_t end = 0;
    while (end < rest_.size() &&
           (rest_[end] != '{' || rest_.substr(end + 1, 1).find_first_of("{%#") != 0)) {
      ++end;
    }
    const std::string_view piece = rest_.substr(0, end);
    rest_.remove_prefix(end);
    text += rest_.size() > 2 && rest_[2] == '-' ? strip_right(piece) : piece;
    if (!open_tag("{#")) {
      return text;
    }
    const std::size_t close = rest_.find("#}");
    if (close == rest_.npos) {
      refuse();
    }
    rest_.remove_prefix(close > 0 && rest_[close - 1] == '-' ? close - 1 : close);
    close_tag("#}");
  }
}

bool Scanner::open_tag(std::string_view opener) {
  const bool found = skip(opener);
  if (found && !skip("-")) {
    skip("+");
  }
  return found;
}

void Scanner::close_tag(std::string_view closer) {
  const bool trims = accept("-");
  if (!skip(closer)) {
    refuse();
  }
  rest_ = trims ? strip_left(rest_) : rest_;
}

bool Scanner::sees(std::string_view token) {
  rest_ = strip_left(rest_);
  return rest_.starts_with(token) &&
         (!is_of_name(token.front()) || span_of(rest_, is_of_name) == token.size());
}

bool Scanner::accept(std::string_view token) {
  return sees(token) && skip(token);
}

void Scanner::expect(std::string_view token) {
  if (!accept(token)) {
    refuse();
  }
}

bool Scanner::accept_operator(std::string_view symbol) {
  return !sees("-}}") && !sees("-%}") && !sees("%}") && !sees("**") && accept(symbol);
}

std::string_view Scanner::take_name() {
  rest_ = strip_left(rest_);
  const std::string_view name =
      rest_.substr(0, span_of(rest_, is_digit) > 0 ? 0 : span_of(rest_, is_of_name));
  rest_.remove_prefix(name.size());
  return name;
}

std::optional<Datum> Scanner::take_number(bool integer_only) {
  rest_ = strip_left(rest_);
  const std::size_t digits = span_of(rest_, is_digit);
  if (digits == 0) {
    return std::nullopt;
  }
  const std::string_view text = rest_.substr(0, integer_only ? digits : real_length(rest_));
  std::optional<Datum> number;
  if (text.size() > digits) {
    number = read_real(text);
  } else if (text.front() != '0' || text.find_first_not_of('0') == text.npos) {
    number = read_integer(text, 10);
  }
  if (!number) {
    refuse();
  }
  skip(text);
  return number;
}

std::optional<std::string> Scanner::take_string() {
  std::optional<std::string> text;
  // Strings that follow each other are one.
  while (sees("'") || sees("\"")) {
    const std::string_view quote = take_character(rest_);
    std::string& out = text ? *text : text.emplace();
    while (!skip(quote)) {
      if (rest_.size() < 2) {
        refuse();
      }
      if (skip("\\")) {
        take_escape(out);
      } else {
        out += take_character(rest_);
      }
    }
  }
  return text;
}

void Scanner::take_escape(std::string& out) {
  const char letter = rest_.front();
  if (const std::size_t place = std::string_view("\\'\"nrtabfv").find(letter);
      place != rest_.npos) {
    out += "\\'\"\n\r\t\a\b\f\v"[place];
    rest_.remove_prefix(1);
  } else if (const std::size_t size = std::string_view("xuU").find(letter); size != rest_.npos) {
    const std::string_view digits = rest_.substr(1, std::size_t{2} << size);
    const char* end = digits.data() + digits.size();
    std::uint32_t code = 0;
    const bool is_hex = std::from_chars(digits.data(), end, code, 16).ptr == end;
    if (!is_hex || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000)) {
      refuse();
    }
    append_character(out, code);
    rest_.remove_prefix(1 + digits.size());
  } else if (is_digit(letter) || letter == 'N' || letter == '\n') {
    refuse();
  } else {
    out += '\\';
  }
}

void Scanner::refuse() const {
  if (rest_.empty()) {
    throw Unsupported("a template that ends too early");
  }
  throw Unsupported("the syntax at \"" + std::string(first_characters(rest_, 16)) + "\"");
}

}  // namespace edgestate::templates
