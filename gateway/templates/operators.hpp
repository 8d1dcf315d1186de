#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "gateway/templates/workspace.hpp"

/// Python's operators. What would raise an exception there fails the workspace.
namespace edgestate::templates {

inline constexpr std::string_view wrong_type = "a value is undefined or of the wrong type";
inline constexpr std::string_view too_large = "an integer does not fit 64 bits";

/// A bool counts as 0 or 1 in both.
std::optional<std::int64_t> as_integer(const Datum& datum);
std::optional<double> as_real(const Datum& datum);

bool is_true(const Datum& datum);
bool equals(const Datum& left, const Datum& right, Workspace& work);
std::partial_ordering order(const Datum& left, const Datum& right, Workspace& work);
bool contains(const Datum& container, const Datum& wanted, Workspace& work);

/// Null if the key is missing. Fails on a list or dict, which cannot be a key.
const Datum* find_member(const Dict& dict, const Datum& key, Workspace& work);
/// The members with each key once, at its first place and with its last value.
std::vector<Member> distinct_members(const Dict& dict, Workspace& work);
/// `container[key]`, which is undefined if there is no such item.
Datum item_of(const Datum& container, const Datum& key, Workspace& work);

enum class Arithmetic : std::uint8_t { add, subtract, multiply, divide, floor_divide, modulo };

Datum calculate(Arithmetic operation, const Datum& left, const Datum& right, Workspace& work);

}  // namespace edgestate::templates
