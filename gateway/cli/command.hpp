#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace edgestate {

/// A mistake on the command line: exit code 2, like a `ConfigError`. Other exceptions give 1.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class Argument {
 public:
  explicit Argument(CLI::Option* option) : option_(option) {}

  Argument required();
  /// The variable that gives the value when the command line does not.
  Argument variable(const std::string& name);
  /// In any letter case; the target gets the spelling given here.
  Argument one_of(const std::vector<std::string>& choices);
  /// What the help calls the value, such as "FILE".
  Argument shown_as(const std::string& name);

 private:
  CLI::Option* option_;
};

/// The program or one of its subcommands. It hides CLI11, whose header is slow to compile.
///
/// A name such as "-c,--config" makes an option, and one such as "ID" a positional argument.
/// Targets must outlive the call: keep them in a `shared_ptr` that the action holds.
class Command {
 public:
  /// Returns the exit code.
  using Action = std::function<int()>;

  Command(const std::string& name, const std::string& summary);

  Command subcommand(const std::string& name, const std::string& summary);

  Argument add(const std::string& name, std::string& target, const std::string& help);
  Argument add(const std::string& name, std::optional<std::string>& target,
               const std::string& help);
  Argument add(const std::string& name, std::vector<std::string>& target, const std::string& help);
  void flag(const std::string& name, bool& target, const std::string& help);
  /// Takes all that follows "--", as it stands. Without this, "--" only ends the options.
  void rest(std::vector<std::string>& target);
  /// Text for the end of the help.
  void footer(const std::string& text);
  void action(Action action);

  /// Parses the command line and calls the chosen command's action. Throws `UsageError`.
  int run(int argc, const char* const* argv);

 private:
  struct Program;

  Command(std::shared_ptr<Program> program, CLI::App* app);

  std::shared_ptr<Program> program_;
  CLI::App* app_;
};

}  // namespace edgestate
