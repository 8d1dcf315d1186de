#pragma once

#include <string_view>
#include <vector>

#include "gateway/templates/template.hpp"
#include "gateway/templates/workspace.hpp"

namespace simdjson::dom {
class element;
}

namespace edgestate::templates {

/// The work that one template may do, which also bounds its memory and output, and the work that
/// all templates together may do on one payload. See `Workspace::spend`.
inline constexpr std::size_t max_template_steps = std::size_t{1} << 19;
inline constexpr std::size_t max_payload_steps = std::size_t{1} << 23;

/// Runs templates on one payload after another. What it returns lasts until the next `run`.
class Renderer {
 public:
  /// A JSON string equal to `nan_mark` stands for an unquoted `nan`, which the parser cannot hold.
  explicit Renderer(std::string_view nan_mark = {}) : nan_mark_(nan_mark) {}

  /// `payload` is valid UTF-8, and `json` is null if it is not JSON. Both must outlast the runs.
  void load(std::string_view payload, const simdjson::dom::element* json);
  /// Gives back the memory that the payload took.
  void unload();

  /// The value that the template prints; undefined if it failed.
  Datum run(const Template& program);
  /// As for `{{ value }}`, where there is no template.
  Datum run_none();
  /// That value as text, with whitespace trimmed; empty if it failed.
  std::string_view print(const Datum& result);
  /// Why the last run failed, or empty.
  std::string_view failure() const { return work_.failure(); }

 private:
  void begin_run();
  Datum convert(simdjson::dom::element json);
  const Node* node_at(std::uint16_t index) const;
  Datum evaluate(const Node& node);
  Datum evaluate_collection(const Node& node);
  Datum evaluate_call(const Node& node);
  Datum evaluate_compare(const Node& node);
  Datum evaluate_choice(const Node& node);
  Datum evaluate_text(const Node& node);

  std::string_view nan_mark_;
  Arena payload_memory_;
  Datum payload_;
  Datum json_;
  std::size_t payload_steps_left_ = 0;
  /// The steps that the last run was allowed, out of `payload_steps_left_`.
  std::size_t steps_lent_ = 0;
  Workspace work_;
  const Template* program_ = nullptr;
  std::vector<Datum> variables_;
};

}  // namespace edgestate::templates
