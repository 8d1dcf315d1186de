// An input is the payload of a delta, as a device gets it.

#include <simdjson.h>

#include <array>
#include <string>

#include "edgestate/device/publisher.hpp"
#include "fuzzer.hpp"

namespace edgestate::device {
namespace {

/// Whatever is valid JSON must read as a full parser reads it.
void check_value(const Desired& desired, void* /*context*/) {
  std::array<char, 64> storage{};
  const auto text = desired.text({storage.data(), storage.size()});
  const auto integer = desired.integer();
  const auto number = desired.number();
  const auto flag = desired.flag();
  require(!integer || number, "an integer is a number");
  require(int{text.has_value()} + int{number.has_value()} + int{flag.has_value()} <= 1,
          "a value has one type");

  static simdjson::dom::parser parser;
  simdjson::dom::element json;
  if (parser.parse(simdjson::padded_string(desired.json)).get(json) != simdjson::SUCCESS) {
    return;
  }
  require(flag.has_value() == json.is_bool(), "a bool is read");
  require(!flag || *flag == json.get_bool().value(), "a bool reads true");
  require(!json.is_int64() || integer == json.get_int64().value(), "an integer reads true");
  require(!text || *text == json.get_string().value(), "a string reads true");
}

}  // namespace
}  // namespace edgestate::device

void fuzz(std::string_view input) {
  using namespace edgestate::device;
  std::array<char, 256> buffer{};
  Publisher publisher("g/a", {buffer.data(), buffer.size()});
  publisher.on_delta(check_value);
  publisher.received("devices/g/a/delta", input);
}
