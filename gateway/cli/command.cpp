#include "gateway/cli/command.hpp"

#include <CLI/CLI.hpp>
#include <algorithm>
#include <map>
#include <utility>

#include "gateway/core/text.hpp"
#include "gateway/settings/spelling.hpp"

namespace edgestate {
namespace {

/// Names the first argument that nothing took, with its nearest spelling.
std::string describe_extra(const CLI::App& app, const std::string& extra) {
  // What follows "=" may be a secret.
  const std::string word = extra.substr(0, extra.find('='));
  std::vector<std::string> names;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& name : option->get_lnames()) {
      names.push_back("--" + name);
    }
  }
  for (const CLI::App* subcommand : app.get_subcommands({})) {
    names.push_back(subcommand->get_name());
  }
  std::string text = "unexpected argument " + in_quotes(word);
  const std::vector<std::string_view> candidates(names.begin(), names.end());
  if (const auto nearest = nearest_spelling(word, candidates)) {
    text += " (did you mean " + std::string(*nearest) + "?)";
  }
  return text;
}

}  // namespace

Argument Argument::required() {
  return Argument{option_->required()};
}

Argument Argument::variable(const std::string& name) {
  return Argument{option_->envname(name)};
}

Argument Argument::one_of(const std::vector<std::string>& choices) {
  return Argument{option_->transform(CLI::IsMember(choices, CLI::ignore_case))};
}

Argument Argument::shown_as(const std::string& name) {
  return Argument{option_->type_name(name)};
}

struct Command::Program {
  CLI::App top;
  std::map<const CLI::App*, Action> actions;
  std::map<std::string, std::vector<std::string>*> rests;

  const CLI::App& chosen() const {
    const auto subcommands = top.get_subcommands();
    return subcommands.empty() ? top : *subcommands.front();
  }

  /// Moves what follows "--" to its target, and returns the count of the arguments before it.
  int take_rest(int argc, const char* const* argv) {
    const auto* const end = argv + argc;
    const auto* const mark = std::find(argv, end, std::string_view{"--"});
    if (argc < 2 || mark == end || !rests.contains(argv[1])) {
      return argc;
    }
    rests.at(argv[1])->assign(mark + 1, end);
    return static_cast<int>(mark - argv);
  }

  /// The gateway's own options mean nothing to a subcommand, so they must not pass unnoticed.
  void require_subcommand_first(const char* const* argv) const {
    if (&chosen() != &top && chosen().get_name() != argv[1]) {
      throw UsageError("put " + chosen().get_name() + " first, before any option");
    }
  }
};

Command::Command(const std::string& name, const std::string& summary)
    : program_(std::make_shared<Program>()), app_(&program_->top) {
  app_->name(name)->description(summary)->require_subcommand(0, 1);
  app_->set_version_flag("--version", name + " " + std::string(version()));
}

Command::Command(std::shared_ptr<Program> program, CLI::App* app)
    : program_(std::move(program)), app_(app) {}

Command Command::subcommand(const std::string& name, const std::string& summary) {
  return {program_, app_->add_subcommand(name, summary)->footer("")};
}

Argument Command::add(const std::string& name, std::string& target, const std::string& help) {
  CLI::Option* option = app_->add_option(name, target, help)->default_str(target);
  return Argument{option->nonpositional() ? option->take_last() : option};
}

Argument Command::add(const std::string& name, std::optional<std::string>& target,
                      const std::string& help) {
  CLI::Option* option = app_->add_option_function<std::string>(
      name, [&target](const std::string& value) { target = value; }, help);
  return Argument{option->nonpositional() ? option->take_last() : option};
}

Argument Command::add(const std::string& name, std::vector<std::string>& target,
                      const std::string& help) {
  return Argument{app_->add_option(name, target, help)};
}

void Command::flag(const std::string& name, bool& target, const std::string& help) {
  app_->add_flag(name, target, help);
}

void Command::rest(std::vector<std::string>& target) {
  program_->rests[app_->get_name()] = &target;
}

void Command::footer(const std::string& text) {
  app_->footer(text);
}

void Command::action(Action action) {
  program_->actions[app_] = std::move(action);
}

int Command::run(int argc, const char* const* argv) {
  try {
    app_->parse(program_->take_rest(argc, argv), argv);
  } catch (const CLI::Success& help_or_version) {
    return app_->exit(help_or_version);
  } catch (const CLI::ParseError& error) {
    const CLI::App& chosen = program_->chosen();
    std::vector<std::string> extras = app_->remaining(true);
    std::erase(extras, "--");
    const std::string cause =
        extras.empty() ? printable(error.what()) : describe_extra(chosen, extras.front());
    const std::string subcommand = &chosen == app_ ? "" : " " + chosen.get_name();
    throw UsageError(cause + "; see " + app_->get_name() + subcommand + " --help");
  }
  program_->require_subcommand_first(argv);
  return program_->actions.at(&program_->chosen())();
}

}  // namespace edgestate
