#include <doctest/doctest.h>
#include <simdjson.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>

#include "gateway/templates/renderer.hpp"

namespace edgestate::templates {
namespace {

constexpr std::string_view failed = "<failed>";

std::string render(std::string_view source, std::string_view payload = "") {
  simdjson::dom::parser parser;
  simdjson::dom::element json;
  const simdjson::padded_string padded(payload);
  const bool is_json = parser.parse(padded).get(json) == simdjson::SUCCESS;
  Renderer renderer("<nan>");
  renderer.load(payload, is_json ? &json : nullptr);
  const Template program(source);
  const std::string_view text = renderer.print(renderer.run(program));
  return std::string(renderer.failure().empty() ? text : failed);
}

std::string refusal(std::string_view source) {
  try {
    const Template program(source);
  } catch (const Unsupported& unsupported) {
    return unsupported.what();
  }
  return "";
}

std::string repeated(std::string_view text, int times) {
  std::string out;
  for (int i = 0; i < times; ++i) {
    out += text;
  }
  return out;
}

std::string picked(std::string_view source) {
  const Template program(source);
  const auto keys = program.picked_keys();
  std::string path = keys ? "$" : "none";
  for (const std::string_view key : keys.value_or(std::vector<std::string_view>{})) {
    path += "/" + std::string(key);
  }
  return path;
}

TEST_CASE("generated templates give what Jinja gives") {
  // For a longer or another run: JINJA_RUN="SEED COUNT"
  const char* run = std::getenv("JINJA_RUN");
  const std::string command =
      std::string("/usr/bin/python3 '" JINJA_CASES "' ") + (run != nullptr ? run : "1 1500");
  FILE* pipe = popen(command.c_str(), "r");
  REQUIRE(pipe != nullptr);
  simdjson::dom::parser parser;
  int outputs = 0;
  int failures = 0;
  for (std::array<char, 65536> line{}; std::fgets(line.data(), line.size(), pipe) != nullptr;) {
    const simdjson::dom::element row = parser.parse(std::string(line.data()));
    const std::string source(row.at(0).get_string().value());
    const std::string payload(row.at(1).get_string().value());
    const std::string expected(row.at(2).is_null() ? failed : row.at(2).get_string().value());
    ++(expected == failed ? failures : outputs);
    INFO(source, " on ", payload.substr(0, 8));
    if (const std::string refused = refusal(source); refused.empty()) {
      CHECK(render(source, payload) == expected);
    } else if (source.size() <= max_template_bytes) {
      CHECK(refused == "formatting with %");
    }
  }
  CHECK(pclose(pipe) == 0);
  CHECK(failures > 100);
  CHECK(outputs > failures);
}

TEST_CASE("what is not supported is named") {
  CHECK(refusal("{{ as_timestamp(now()) }}") == "the function as_timestamp");
  CHECK(refusal("{{ this.state }}") == "the name this");
  CHECK(refusal("{{ value | regex_replace('1', '2') }}") == "the filter regex_replace");
  CHECK(refusal("{{ value is match('a') }}") == "the test match");
  CHECK(refusal("{{ value.startswith('a') }}") == "the method startswith");
  CHECK(refusal("{% for x in value %}{% endfor %}") == "the statement for");
  CHECK(refusal("{% if 1 %}{% for x in value %}{% endfor %}{% endif %}") == "the statement for");
  CHECK(refusal("{{ value | tojson(indent=2) }}") == "these arguments to tojson");
  CHECK(refusal("{{ value | replace('a') }}") == "these arguments to replace");
  CHECK(refusal("{{ '%.1f' % value }}") == "formatting with %");
  CHECK(refusal("{{ (1, 2) }}") == "a tuple, other than after in");
  CHECK(refusal("{{ 2 ** 3 }}") == "the syntax at \"** 3 }}\"");
  CHECK(refusal("{{ value[1:] }}") == "the syntax at \":] }}\"");
  CHECK(refusal("{% if value %}on") == "a template that ends too early");
  for (const char* broken : {"{{", "{{ }}", "{{ 'a }}", "{{ 007 }}", "{{ 1 1 }}", "{% endif %}",
                             "{# a", "{{ value. }}", "{% set true = 1 %}", "{{ '\\ud800' }}"}) {
    CHECK_MESSAGE(!refusal(broken).empty(), broken);
  }
}

TEST_CASE("size and nesting are limited, and a long chain is not nesting") {
  CHECK(render(repeated("a", 4096)).size() == 4096);
  CHECK(refusal(repeated("a", 4097)) == "a template of more than 4 KiB");
  CHECK(render("{{" + repeated("(", 32) + "1" + repeated(")", 32) + "}}") == "1");
  for (const char* opener : {"(", "[", "-", "not ", "float(", "value["}) {
    CHECK(refusal("{{ " + repeated(opener, 33) + "1") == "more than 32 levels of nesting");
  }
  CHECK(refusal(repeated("{% if 1 %}", 33)) == "more than 32 levels of nesting");
  CHECK(render("{{ 1" + repeated("+1", 2000) + " }}") == "2001");
  CHECK(render("{{ " + repeated("1 if 0 else ", 100) + "2 }}") == "2");
}

TEST_CASE("a template that would grow without bound fails") {
  CHECK(render("{{ 'a' * 9223372036854775807 }}") == failed);
  CHECK(render("{{ ([1] * 1000000) | length }}") == failed);
  CHECK(render("{% set a = 'ab' %}" + repeated("{% set a = a ~ a %}", 100)) == failed);
  CHECK(render("{{ value" + repeated("|replace('', value)", 50) + " }}", "abcdefgh") == failed);
  const std::string tree = "{% set a = [1] %}" + repeated("{% set a = [a, a] %}", 100);
  for (const char* use : {"{{ a }}", "{{ a == a }}", "{{ a < a }}", "{{ a | tojson }}"}) {
    CHECK(render(tree + use) == failed);
  }
}

TEST_CASE("the templates of one payload share a limit, which the next payload has anew") {
  const Template costly("{{ ('a' * 200000) | length }}");
  Renderer renderer;
  for (int payloads = 0; payloads < 2; ++payloads) {
    renderer.load("", nullptr);
    int runs = 0;
    while (runs < 100 && renderer.print(renderer.run(costly)) == "200000") {
      ++runs;
    }
    CHECK(runs == max_payload_steps / 400000);
  }
}

TEST_CASE("integers are exact or fail") {
  CHECK(render("{{ value_json | int }}", "18446744073709551615") == "18446744073709551615");
  CHECK(render("{{ value | int + 1 }}", "9007199254740992") == "9007199254740993");
  CHECK(render("{{ value_json + 1 }}", "9223372036854775807") == failed);
  CHECK(render("{{ value_json // -1 }}", "-9223372036854775808") == failed);
  CHECK(render("{{ value_json % -1 }}", "-9223372036854775808") == "0");
  CHECK(render("{{ 1e300 | int }}") == failed);
}

TEST_CASE("a payload's nan is a float, and of its repeated keys the last counts") {
  CHECK(render("{{ value_json.a * 2 }}", R"({"a":"<nan>"})") == "nan");
  CHECK(render("{{ is_number(value_json.a) }}", R"({"a":"<nan>"})") == "False");
  CHECK(render("{{ value_json.a }} {{ value_json }}", R"({"a":1,"a":2})") == "2 {'a': 2}");
}

TEST_CASE("only a template that cannot change the scale picks keys") {
  CHECK(picked("{{ value }}") == "$");
  CHECK(picked(" {{ value|float|round(1) }}\n") == "$");
  CHECK(picked("{{ value_json['ENERGY'].Power | is_defined }}") == "$/ENERGY/Power");
  CHECK(picked("{{ value_json.ENERGY.Power[1] | default(0) }}") == "$/ENERGY/Power");
  for (const char* other : {"{{ value_json.a * 1000 }}", "{{ value_json.a | multiply(2) }}",
                            "{{ value[0] }}", "{{ value }}0", "{{ value_json[value] }}", ""}) {
    CHECK(picked(other) == "none");
  }
}

}  // namespace
}  // namespace edgestate::templates
