#include "gateway/http/metrics_text.hpp"

#include <doctest/doctest.h>

#include <array>
#include <set>
#include <string>

namespace edgestate::http {
namespace {

/// The name as it stands between the quotes of a label.
std::string label_of(std::string_view name) {
  std::string line;
  Metric{.name = "m"}.sample(line, {{"l", name}}, std::int64_t{1});
  const std::size_t start = line.find('"') + 1;
  return line.substr(start, line.rfind('"') - start);
}

TEST_CASE("a label holds no raw control character, and other names are as they were") {
  CHECK(label_of("a\x1b[2J\r\x7f\u009b") == R"(a\\x1b[2J\\x0d\\x7f\\x9b)");
  CHECK(label_of(std::string_view("\0", 1)) == R"(\\x00)");
  CHECK(label_of("°C \"a\"\nC:\\xyz") == R"(°C \"a\"\nC:\\xyz)");
  CHECK(label_of("\\x1b") == R"(\\x5cx1b)");
}

TEST_CASE("different names give different labels") {
  const std::array<std::string, 8> pieces{"\\", "x", "1b", "5c", "\x1b", "\n", "n", "\u009b"};
  std::set<std::string> names{""};
  for (int length = 0; length < 5; ++length) {
    const std::set<std::string> shorter = names;
    for (const std::string& name : shorter) {
      for (const std::string& piece : pieces) {
        names.insert(name + piece);
      }
    }
  }
  std::set<std::string> labels;
  for (const std::string& name : names) {
    labels.insert(label_of(name));
  }
  CHECK(labels.size() == names.size());
}

}  // namespace
}  // namespace edgestate::http
