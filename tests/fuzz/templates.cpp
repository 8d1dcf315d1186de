#include <simdjson.h>

#include <string>

#include "fuzzer.hpp"
#include "gateway/core/text.hpp"
#include "gateway/templates/renderer.hpp"

/// The input is a template and, after its last line end, a payload.
void fuzz(std::string_view input) {
  using namespace edgestate;
  if (!is_valid_utf8(input)) {
    return;
  }
  const std::size_t line_end = input.rfind('\n');
  const std::string_view payload = input.substr(line_end + 1);
  static simdjson::dom::parser parser;
  simdjson::dom::element json;
  const bool is_json =
      parser.parse(simdjson::padded_string(payload)).get(json) == simdjson::SUCCESS;
  try {
    const templates::Template program(input.substr(0, line_end));
    program.picked_keys();
    templates::Renderer renderer;
    renderer.load(payload, is_json ? &json : nullptr);
    const std::string text(renderer.print(renderer.run(program)));
    require(is_valid_utf8(text), "the output is UTF-8");
    require(text.size() <= 8 * templates::max_template_steps, "the output is bounded");
    require(text.empty() || renderer.failure().empty(), "a failed template prints nothing");
    require(renderer.print(renderer.run(program)) == text, "a run leaves nothing behind");
  } catch (const templates::Unsupported& unsupported) {
    require(is_valid_utf8(unsupported.what()), "a refusal is UTF-8");
  }
}
