#include "gateway/templates/functions.hpp"

#include <charconv>
#include <cmath>
#include <string>

#include "gateway/templates/operators.hpp"
#include "gateway/templates/printing.hpp"
#include "gateway/templates/strings.hpp"

namespace edgestate::templates {
namespace {

constexpr std::string_view not_a_number = "a value is not a number";

Datum fallback(Call& call, std::size_t place, std::string_view cause) {
  return call.arguments[place] ? *call.arguments[place] : call.work.fail(cause);
}

std::string_view text_argument(Call& call, std::size_t place, std::string_view usual) {
  return call.arguments[place] ? to_text(*call.arguments[place], call.work) : usual;
}

std::int64_t integer_argument(Call& call, std::size_t place, std::int64_t usual) {
  const std::optional<std::int64_t> given = as_integer(call.arguments[place].value_or(usual));
  if (!given) {
    call.work.fail(wrong_type);
  }
  return given.value_or(usual);
}

Datum require_defined(Call& call) {
  return is<Undefined>(call.subject) ? call.work.fail("a value is undefined") : call.subject;
}

/// The subject as a number. An undefined one fails even if a default is given, as in Home
/// Assistant.
std::optional<double> real_subject(Call& call) {
  require_defined(call);
  if (is<std::string_view>(call.subject)) {
    return read_real(to_text(call.subject, call.work));
  }
  return as_real(call.subject);
}

Datum truncated(double real, Workspace& work) {
  return std::abs(real) < 0x1p63 ? Datum{static_cast<std::int64_t>(real)} : work.fail(too_large);
}

Datum to_float(Call& call) {
  const std::optional<double> real = real_subject(call);
  return real ? Datum{*real} : fallback(call, 0, not_a_number);
}

Datum to_int(Call& call) {
  const std::int64_t base = integer_argument(call, 1, 10);
  std::optional<std::int64_t> exact = as_integer(call.subject);
  if (is<std::string_view>(call.subject) && base >= 2 && base <= 36) {
    exact = read_integer(to_text(call.subject, call.work), static_cast<int>(base));
  }
  if (exact || is<std::uint64_t>(call.subject)) {
    return exact ? Datum{*exact} : call.subject;
  }
  const std::optional<double> real = real_subject(call);
  return real && std::isfinite(*real) ? truncated(*real, call.work)
                                      : fallback(call, 0, not_a_number);
}

/// Goes through decimal text, which rounds the exact binary value as Python does: 2.675 is 2.67.
double round_decimal(double real, int digits) {
  if (digits < 0) {
    const double step = std::pow(10.0, -digits);
    return std::nearbyint(real / step) * step;
  }
  std::array<char, 400> text{};
  const char* end =
      std::to_chars(text.begin(), text.end(), real, std::chars_format::fixed, digits).ptr;
  std::from_chars(text.begin(), end, real);
  return real;
}

Datum round_number(Call& call) {
  const auto digits =
      static_cast<int>(std::clamp<std::int64_t>(integer_argument(call, 0, 0), -60, 60));
  const std::string_view method = text_argument(call, 1, "common");
  const std::optional<double> real = real_subject(call);
  if (!real || (!std::isfinite(*real) && digits == 0)) {
    return fallback(call, 2, not_a_number);
  }
  double rounded = 0;
  // Adding 0.0 turns -0.0 into 0.0: Python's result passes through an integer here.
  if (method == "ceil" || method == "floor") {
    const double scale = std::pow(10.0, digits);
    rounded =
        (method == "ceil" ? std::ceil(*real * scale) : std::floor(*real * scale)) / scale + 0.0;
  } else if (method == "half") {
    rounded = std::nearbyint(*real * 2) / 2 + 0.0;
  } else {
    rounded = round_decimal(*real, digits);
  }
  return digits == 0 ? truncated(rounded, call.work) : Datum{rounded};
}

Datum absolute(Call& call) {
  if (const std::optional<std::int64_t> integer = as_integer(call.subject)) {
    return calculate(Arithmetic::multiply, *integer, std::int64_t{*integer < 0 ? -1 : 1},
                     call.work);
  }
  if (const auto* real = std::get_if<double>(&call.subject)) {
    return std::abs(*real);
  }
  return is<std::uint64_t>(call.subject) ? call.subject : call.work.fail(not_a_number);
}

Datum multiply(Call& call) {
  const std::optional<double> real = real_subject(call);
  const std::optional<double> amount = as_real(*call.arguments[0]);
  return real && amount ? Datum{*real * *amount} : fallback(call, 1, not_a_number);
}

Datum to_bool(Call& call) {
  if (const std::optional<double> real = as_real(call.subject)) {
    return *real != 0;
  }
  constexpr std::array<std::string_view, 10> words = {"1", "true",  "yes", "on",  "enable",
                                                      "0", "false", "no",  "off", "disable"};
  const auto* found =
      std::ranges::find(words, with_case(strip(to_text(call.subject, call.work)), false));
  return found != words.end() ? Datum{found < words.begin() + words.size() / 2}
                              : fallback(call, 0, "a value is neither true nor false");
}

Datum with_default(Call& call) {
  const bool replaces_false = is_true(call.arguments[1].value_or(false));
  const bool replaced = is<Undefined>(call.subject) || (replaces_false && !is_true(call.subject));
  return replaced ? call.arguments[0].value_or(std::string_view("")) : call.subject;
}

Datum to_string(Call& call) {
  return to_text(call.subject, call.work);
}

template <bool upper>
Datum change_case(Call& call) {
  return call.work.keep(with_case(to_text(call.subject, call.work), upper));
}

Datum trim(Call& call) {
  return strip(to_text(call.subject, call.work));
}

Datum replace(Call& call) {
  std::string_view rest = to_text(call.subject, call.work);
  const std::string_view old = text_argument(call, 0, "");
  const std::string_view replacement = text_argument(call, 1, "");
  std::string out;
  for (std::int64_t left = integer_argument(call, 2, -1); left != 0; left -= left > 0 ? 1 : 0) {
    const std::size_t found = find_text(rest, old);
    if (found == rest.npos || !call.work.spend(replacement.size())) {
      break;
    }
    out += rest.substr(0, found);
    out += replacement;
    rest.remove_prefix(found + old.size());
    if (rest.empty()) {
      break;
    }
    // An empty text is found before each character.
    out += old.empty() ? take_character(rest) : "";
  }
  return call.work.keep(out += rest);
}

/// What a loop over the subject would visit.
std::vector<Datum> items_of_subject(Call& call) {
  std::vector<Datum> items;
  if (const auto* list = std::get_if<const List*>(&call.subject)) {
    if (call.work.spend((*list)->items.size())) {
      items.assign((*list)->items.begin(), (*list)->items.end());
    }
  } else if (const auto* dict = std::get_if<const Dict*>(&call.subject)) {
    for (const Member& member : distinct_members(**dict, call.work)) {
      items.push_back(member.key);
    }
  } else if (is<std::string_view>(call.subject) || is<Undefined>(call.subject)) {
    for (std::string_view rest = to_text(call.subject, call.work); !rest.empty();) {
      items.emplace_back(take_character(rest));
    }
  } else {
    call.work.fail(wrong_type);
  }
  return items;
}

Datum length(Call& call) {
  const bool is_text = is<std::string_view>(call.subject);
  return static_cast<std::int64_t>(is_text ? count_characters(to_text(call.subject, call.work))
                                           : items_of_subject(call).size());
}

Datum join(Call& call) {
  const std::string_view separator = text_argument(call, 0, "");
  const std::vector<Datum> items = items_of_subject(call);
  std::string out;
  for (std::size_t i = 0; i < items.size() && call.work.spend(separator.size()); ++i) {
    out += i > 0 ? separator : "";
    out += to_text(items[i], call.work);
  }
  return call.work.keep(out);
}

Datum truncate(Call& call) {
  const std::int64_t most = integer_argument(call, 0, 255);
  const std::string_view end = text_argument(call, 2, "...");
  const std::int64_t leeway = integer_argument(call, 3, 5);
  const auto end_length = static_cast<std::int64_t>(count_characters(end));
  if (most < end_length || leeway < 0) {
    return call.work.fail("truncate is given too short a length");
  }
  if (std::get<std::int64_t>(length(call)) - most <= leeway) {
    return call.subject;
  }
  if (!is<std::string_view>(call.subject)) {
    return call.work.fail(wrong_type);
  }
  std::string_view kept =
      first_characters(std::get<std::string_view>(call.subject), most - end_length);
  if (!is_true(call.arguments[1].value_or(false))) {
    kept = kept.substr(0, kept.rfind(' '));
  }
  return calculate(Arithmetic::add, kept, end, call.work);
}

Datum json_text(Call& call) {
  return to_json(call.subject, call.work);
}

Datum is_finite_number(Call& call) {
  return std::isfinite(real_subject(call).value_or(NAN));
}

Datum get_member(Call& call) {
  if (!is<const Dict*>(call.subject)) {
    return call.work.fail(wrong_type);
  }
  const Datum* found =
      find_member(*std::get<const Dict*>(call.subject), *call.arguments[0], call.work);
  return found != nullptr ? *found : call.arguments[1].value_or(None{});
}

Datum split(Call& call) {
  const Datum given = call.arguments[0].value_or(None{});
  const bool on_whitespace = is<None>(given);
  if (!on_whitespace && !(is<std::string_view>(given) && is_true(given))) {
    return call.work.fail(wrong_type);
  }
  const std::string_view separator = on_whitespace ? " " : std::get<std::string_view>(given);
  const std::int64_t most = integer_argument(call, 1, -1);
  std::string_view rest = to_text(call.subject, call.work);
  std::vector<Datum> pieces;
  while (call.work.spend(sizeof(Datum))) {
    rest = on_whitespace ? strip_left(rest) : rest;
    const std::size_t end =
        on_whitespace ? rest.find_first_of(whitespace) : find_text(rest, separator);
    if (end == rest.npos || std::ssize(pieces) == most) {
      break;
    }
    pieces.emplace_back(rest.substr(0, end));
    rest.remove_prefix(end + separator.size());
  }
  if (!on_whitespace || !rest.empty()) {
    pieces.emplace_back(rest);
  }
  const std::span<Datum> items = call.work.make<Datum>(pieces.size());
  std::ranges::copy(pieces, items.begin());
  return call.work.list(items);
}

template <Datum (*method)(Call&)>
Datum on_string(Call& call) {
  return is<std::string_view>(call.subject) ? method(call) : call.work.fail(wrong_type);
}

template <typename... Types>
Datum has_type(Call& call) {
  return (is<Types>(call.subject) || ...);
}

Datum is_defined(Call& call) {
  return !is<Undefined>(call.subject);
}

constexpr Function all_functions[] = {
    {Notation::filter, "float", to_float, {"default"}},
    {Notation::filter, "int", to_int, {"default", "base"}},
    {Notation::filter, "round", round_number, {"precision", "method", "default"}},
    {Notation::filter, "abs", absolute},
    {Notation::filter, "multiply", multiply, {"amount", "default"}, 1},
    {Notation::filter, "bool", to_bool, {"default"}},
    {Notation::filter, "default", with_default, {"default_value", "boolean"}},
    {Notation::filter, "d", with_default, {"default_value", "boolean"}},
    {Notation::filter, "is_defined", require_defined},
    {Notation::filter, "string", to_string},
    {Notation::filter, "lower", change_case<false>},
    {Notation::filter, "upper", change_case<true>},
    {Notation::filter, "trim", trim},
    {Notation::filter, "replace", replace, {"old", "new", "count"}, 2},
    {Notation::filter, "truncate", truncate, {"length", "killwords", "end", "leeway"}},
    {Notation::filter, "join", join, {"d"}},
    {Notation::filter, "length", length},
    {Notation::filter, "tojson", json_text},
    {Notation::filter, "to_json", json_text},
    {Notation::test, "defined", is_defined},
    {Notation::test, "undefined", has_type<Undefined>},
    {Notation::test, "none", has_type<None>},
    {Notation::test, "number", has_type<bool, std::int64_t, std::uint64_t, double>},
    {Notation::test, "string", has_type<std::string_view>},
    {Notation::function, "float", to_float, {"default"}},
    {Notation::function, "int", to_int, {"default", "base"}},
    {Notation::function, "is_number", is_finite_number},
    {Notation::method, "get", get_member, {"key", "default"}, 1},
    {Notation::method, "split", on_string<split>, {"sep", "maxsplit"}},
    {Notation::method, "lower", on_string<change_case<false>>},
    {Notation::method, "upper", on_string<change_case<true>>},
};

}  // namespace

std::span<const Function> functions() {
  return all_functions;
}

}  // namespace edgestate::templates
