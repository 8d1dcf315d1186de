#include "edgestate/device/desired.hpp"

#include <cstdlib>
#include <random>
#include <string>

#include <doctest/doctest.h>

namespace edgestate::device {
namespace {

Desired desired(std::string_view json) {
  return {"name", json};
}

TEST_CASE("desired numbers agree with strtod") {
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    const std::string text = (round % 2 == 0 ? "" : "-") + std::to_string(random() % 100000) + "." +
                             std::to_string(random() % 100000) + "e" +
                             std::to_string(static_cast<int>(random() % 21) - 10);
    CAPTURE(text);
    REQUIRE((desired(text).number() == std::strtod(text.c_str(), nullptr)));
  }
  CHECK((desired("0e999").number() == 0));
  CHECK(*desired("123456789012345678901234.5").number() == doctest::Approx(1.2345678901e23));
  for (const char* text : {"", "-", "1.", ".5", "1e", "1e999", "1x", "\"1\"", "true", "null"}) {
    CHECK_FALSE(desired(text).number().has_value());
  }
}

TEST_CASE("desired integers are exact over 64 bits") {
  CHECK((desired("9223372036854775807").integer() == INT64_MAX));
  CHECK((desired("-9223372036854775808").integer() == INT64_MIN));
  for (const char* text : {"9223372036854775808", "10000000000000000000", "1.5", "1e2", "-"}) {
    CHECK_FALSE(desired(text).integer().has_value());
  }
}

TEST_CASE("a desired flag is true or false and nothing else") {
  CHECK((desired("true").flag() == true));
  CHECK((desired("false").flag() == false));
  CHECK_FALSE(desired("1").flag().has_value());
}

TEST_CASE("desired text is unescaped, if it fits") {
  char storage[12];
  CHECK((desired(R"("\"\n\u00B0\u20ac\ud83d\ude00a")").text(storage) == "\"\n°€😀a"));
  for (const char* text : {R"("thirteen char")", R"("\x")", R"("\u12")", R"("\ud83d")",
                           R"("\ude00")", R"("open)", "1"}) {
    CHECK_FALSE(desired(text).text(storage).has_value());
  }
}

}  // namespace
}  // namespace edgestate::device
