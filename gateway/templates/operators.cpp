#include "gateway/templates/operators.hpp"

#include <cmath>

#include "gateway/templates/strings.hpp"

namespace edgestate::templates {
namespace {

/// None unless both are numbers.
std::optional<std::partial_ordering> order_numbers(const Datum& left, const Datum& right) {
  if (as_integer(left) && as_integer(right)) {
    return *as_integer(left) <=> *as_integer(right);
  }
  if (is<std::uint64_t>(left) && is<std::uint64_t>(right)) {
    return std::get<std::uint64_t>(left) <=> std::get<std::uint64_t>(right);
  }
  if (as_real(left) && as_real(right)) {
    return *as_real(left) <=> *as_real(right);
  }
  return std::nullopt;
}

bool holds_all_of(const Dict& dict, const Dict& other, Workspace& work) {
  return std::ranges::all_of(distinct_members(other, work), [&](const Member& member) {
    const Datum* value = find_member(dict, member.key, work);
    return value != nullptr && equals(*value, member.value, work);
  });
}

/// Counts from the end if the index is negative.
std::optional<std::size_t> place_of(const Datum& key, std::size_t size) {
  const std::optional<std::int64_t> index = as_integer(key);
  const auto count = static_cast<std::int64_t>(size);
  if (!index || *index >= count || *index < -count) {
    return std::nullopt;
  }
  return static_cast<std::size_t>(*index < 0 ? *index + count : *index);
}

Datum calculate_integers(Arithmetic operation, std::int64_t left, std::int64_t right,
                         Workspace& work) {
  std::int64_t result = 0;
  bool overflows = false;
  if (operation == Arithmetic::add) {
    overflows = __builtin_add_overflow(left, right, &result);
  } else if (operation == Arithmetic::subtract) {
    overflows = __builtin_sub_overflow(left, right, &result);
  } else if (operation == Arithmetic::multiply) {
    overflows = __builtin_mul_overflow(left, right, &result);
  } else if (right == -1) {
    // A case of its own, because the processor traps on the lowest integer divided by -1.
    overflows = operation == Arithmetic::floor_divide && __builtin_sub_overflow(0, left, &result);
  } else {
    // Python rounds a quotient down, where C++ rounds it towards zero.
    const std::int64_t borrow = left % right != 0 && (left < 0) != (right < 0) ? 1 : 0;
    result =
        operation == Arithmetic::modulo ? left % right + borrow * right : left / right - borrow;
  }
  return overflows ? work.fail(too_large) : Datum{result};
}

double calculate_reals(Arithmetic operation, double left, double right) {
  switch (operation) {
    case Arithmetic::add:
      return left + right;
    case Arithmetic::subtract:
      return left - right;
    case Arithmetic::multiply:
      return left * right;
    case Arithmetic::divide:
      return left / right;
    default:
      break;
  }
  const double rest = std::fmod(left, right);
  const bool borrows = rest != 0 && (rest < 0) != (right < 0);
  if (operation == Arithmetic::modulo) {
    return std::copysign(borrows ? rest + right : rest, right);
  }
  const double quotient = (left - rest) / right - (borrows ? 1 : 0);
  const double whole = std::floor(quotient);
  return std::copysign(quotient - whole > 0.5 ? whole + 1 : whole, left / right);
}

/// `first` as many times as given, and then `last`.
template <typename Item>
std::span<Item> chain(std::span<const Item> first, std::int64_t times, std::span<const Item> last,
                      Workspace& work) {
  const auto count = std::clamp<std::int64_t>(first.empty() ? 0 : times, 0, INT32_MAX);
  const std::uint64_t size = static_cast<std::uint64_t>(count) * first.size() + last.size();
  if (!work.spend(size * sizeof(Item))) {
    return {};
  }
  const std::span<Item> items = work.make<Item>(static_cast<std::size_t>(size));
  auto next = items.begin();
  for (std::int64_t i = 0; i < count; ++i) {
    next = std::ranges::copy(first, next).out;
  }
  std::ranges::copy(last, next);
  return items;
}

/// For strings and lists. `last` is of the same type as `first`, or undefined.
Datum chain_sequences(const Datum& first, std::int64_t times, const Datum& last, Workspace& work) {
  if (const auto* text = std::get_if<std::string_view>(&first)) {
    const std::string_view end = is<Undefined>(last) ? "" : std::get<std::string_view>(last);
    const std::span<char> bytes = chain<char>(*text, times, end, work);
    return std::string_view(bytes.data(), bytes.size());
  }
  if (const auto* list = std::get_if<const List*>(&first)) {
    const List end = is<Undefined>(last) ? List{} : *std::get<const List*>(last);
    return work.list(chain<Datum>((*list)->items, times, end.items, work));
  }
  return work.fail(wrong_type);
}

}  // namespace

std::optional<std::int64_t> as_integer(const Datum& datum) {
  if (const auto* integer = std::get_if<std::int64_t>(&datum)) {
    return *integer;
  }
  if (const auto* flag = std::get_if<bool>(&datum)) {
    return *flag ? 1 : 0;
  }
  return std::nullopt;
}

std::optional<double> as_real(const Datum& datum) {
  if (const auto* real = std::get_if<double>(&datum)) {
    return *real;
  }
  if (const auto* large = std::get_if<std::uint64_t>(&datum)) {
    return static_cast<double>(*large);
  }
  if (const std::optional<std::int64_t> integer = as_integer(datum)) {
    return static_cast<double>(*integer);
  }
  return std::nullopt;
}

bool is_true(const Datum& datum) {
  if (const auto* text = std::get_if<std::string_view>(&datum)) {
    return !text->empty();
  }
  if (const auto* list = std::get_if<const List*>(&datum)) {
    return !(*list)->items.empty();
  }
  if (const auto* dict = std::get_if<const Dict*>(&datum)) {
    return !(*dict)->members.empty();
  }
  return as_real(datum).value_or(0) != 0;
}

bool equals(const Datum& left, const Datum& right, Workspace& work) {
  if (!work.spend(1)) {
    return false;
  }
  if (const std::optional<std::partial_ordering> numbers = order_numbers(left, right)) {
    return std::is_eq(*numbers);
  }
  if (left.index() != right.index()) {
    return false;
  }
  if (const auto* text = std::get_if<std::string_view>(&left)) {
    const std::string_view other = std::get<std::string_view>(right);
    return text->size() == other.size() && work.spend(other.size()) && *text == other;
  }
  if (const auto* list = std::get_if<const List*>(&left)) {
    return std::ranges::equal((*list)->items, std::get<const List*>(right)->items,
                              [&](const Datum& a, const Datum& b) { return equals(a, b, work); });
  }
  if (const auto* dict = std::get_if<const Dict*>(&left)) {
    const Dict& other = *std::get<const Dict*>(right);
    return distinct_members(**dict, work).size() == distinct_members(other, work).size() &&
           holds_all_of(**dict, other, work);
  }
  return true;
}

std::partial_ordering order(const Datum& left, const Datum& right, Workspace& work) {
  if (const std::optional<std::partial_ordering> numbers = order_numbers(left, right)) {
    return *numbers;
  }
  if (is<std::string_view>(left) && is<std::string_view>(right) &&
      work.spend(std::get<std::string_view>(left).size())) {
    return std::get<std::string_view>(left) <=> std::get<std::string_view>(right);
  }
  if (is<const List*>(left) && is<const List*>(right) && work.spend(1)) {
    const std::span<const Datum> first = std::get<const List*>(left)->items;
    const std::span<const Datum> second = std::get<const List*>(right)->items;
    for (std::size_t i = 0; i < std::min(first.size(), second.size()); ++i) {
      if (!equals(first[i], second[i], work)) {
        return order(first[i], second[i], work);
      }
    }
    return first.size() <=> second.size();
  }
  work.fail(wrong_type);
  return std::partial_ordering::unordered;
}

bool contains(const Datum& container, const Datum& wanted, Workspace& work) {
  if (const auto* list = std::get_if<const List*>(&container)) {
    return work.spend((*list)->items.size()) &&
           std::ranges::any_of((*list)->items,
                               [&](const Datum& item) { return equals(item, wanted, work); });
  }
  if (const auto* dict = std::get_if<const Dict*>(&container)) {
    return find_member(**dict, wanted, work) != nullptr;
  }
  if (is<std::string_view>(container) && is<std::string_view>(wanted)) {
    const std::string_view text = std::get<std::string_view>(container);
    return work.spend(text.size()) &&
           find_text(text, std::get<std::string_view>(wanted)) != text.npos;
  }
  if (!is<Undefined>(container)) {
    work.fail(wrong_type);
  }
  return false;
}

const Datum* find_member(const Dict& dict, const Datum& key, Workspace& work) {
  if (is_container(key)) {
    work.fail(wrong_type);
  }
  const auto* name = std::get_if<std::string_view>(&key);
  if (!work.spend(std::uint64_t{dict.members.size()} *
                  (name != nullptr ? 1 + name->size() / 64 : 1))) {
    return nullptr;
  }
  for (std::size_t i = dict.members.size(); i-- > 0;) {
    const Member& member = dict.members[i];
    // Names are by far the most common keys, so they are compared here.
    const auto* other = std::get_if<std::string_view>(&member.key);
    if (name != nullptr ? other != nullptr && *name == *other : equals(key, member.key, work)) {
      return &member.value;
    }
  }
  return nullptr;
}

std::vector<Member> distinct_members(const Dict& dict, Workspace& work) {
  std::vector<Member> members;
  for (std::size_t i = 0; i < dict.members.size() && work.spend(1); ++i) {
    const Member& member = dict.members[i];
    if (find_member({members}, member.key, work) == nullptr) {
      const Datum* last = find_member({dict.members.subspan(i + 1)}, member.key, work);
      members.push_back({member.key, last != nullptr ? *last : member.value});
    }
  }
  return members;
}

Datum item_of(const Datum& container, const Datum& key, Workspace& work) {
  if (const auto* dict = std::get_if<const Dict*>(&container)) {
    const Datum* value = is_container(key) ? nullptr : find_member(**dict, key, work);
    return value != nullptr ? *value : Undefined{};
  }
  if (const auto* list = std::get_if<const List*>(&container)) {
    const std::optional<std::size_t> place = place_of(key, (*list)->items.size());
    return place ? (*list)->items[*place] : Undefined{};
  }
  if (const auto* text = std::get_if<std::string_view>(&container);
      text != nullptr && work.spend(text->size())) {
    if (const std::optional<std::size_t> place = place_of(key, count_characters(*text))) {
      return first_characters(text->substr(first_characters(*text, *place).size()), 1);
    }
  }
  return is<Undefined>(container) ? work.fail("it asks for a key of what is undefined")
                                  : Undefined{};
}

Datum calculate(Arithmetic operation, const Datum& left, const Datum& right, Workspace& work) {
  if (as_real(left) && as_real(right)) {
    if (operation >= Arithmetic::divide && *as_real(right) == 0) {
      return work.fail("it divides by zero");
    }
    if (operation == Arithmetic::divide || is<double>(left) || is<double>(right)) {
      return calculate_reals(operation, *as_real(left), *as_real(right));
    }
    if (!as_integer(left) || !as_integer(right)) {
      return work.fail(too_large);
    }
    return calculate_integers(operation, *as_integer(left), *as_integer(right), work);
  }
  if (operation == Arithmetic::add && left.index() == right.index()) {
    return chain_sequences(left, 1, right, work);
  }
  if (operation == Arithmetic::multiply && as_integer(right)) {
    return chain_sequences(left, *as_integer(right), Undefined{}, work);
  }
  if (operation == Arithmetic::multiply && as_integer(left)) {
    return chain_sequences(right, *as_integer(left), Undefined{}, work);
  }
  return work.fail(wrong_type);
}

}  // namespace edgestate::templates
