#pragma once

#include <array>
#include <optional>
#include <span>
#include <string_view>

#include "gateway/templates/workspace.hpp"

namespace edgestate::templates {

inline constexpr std::size_t max_arguments = 4;

struct Call {
  /// What stands before the `|`, `is` or `.`; of a plain function, its first argument.
  Datum subject;
  /// By their place in `Function::parameters`.
  std::array<std::optional<Datum>, max_arguments> arguments;
  Workspace& work;
};

enum class Notation : std::uint8_t { filter, test, method, function };

struct Function {
  Notation notation;
  std::string_view name;
  Datum (*run)(Call&);
  std::array<std::string_view, max_arguments> parameters;
  /// How many of the parameters must be given.
  std::size_t required = 0;
};

/// Every filter, test, method and function that a template may use.
std::span<const Function> functions();

}  // namespace edgestate::templates
