#include "workload.hpp"

#include <fmt/core.h>

#include <array>

namespace edgestate::bench {
namespace {

// SplitMix64's finaliser.
std::uint64_t scramble(std::uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

std::string tenths(std::uint64_t number) {
  return fmt::format("{}.{}", number / 10, number % 10);
}

std::string hundredths(std::uint64_t number) {
  return fmt::format("{}.{:02}", number / 100, number % 100);
}

std::vector<Field> uniform_fields(std::uint64_t device, std::uint64_t turn) {
  const std::uint64_t n = device * 7 + turn * 13;
  return {{"temperature", hundredths(1500 + n % 1500)},
          {"humidity", tenths(300 + n % 600)},
          {"pressure", tenths(9800 + n % 500)},
          {"battery", std::to_string(20 + n % 81)},
          {"voltage", std::to_string(2700 + n % 500)},
          {"linkquality", std::to_string(n % 256)},
          {"power", tenths(n % 20'000)},
          {"energy", hundredths(n % 1'000'000)},
          {"state", n % 2 == 1 ? R"("ON")" : R"("OFF")"},
          {"occupancy", n % 3 == 0 ? "true" : "false"}};
}

Field mixed_field(std::uint64_t field, std::uint64_t noise) {
  constexpr std::array stems{"temperature", "rssi", "alarm",  "mode",  "energy",
                             "last_seen",   "gain", "serial", "level", "valve"};
  constexpr std::array modes{R"("auto")", R"("heat")", R"("standby")", R"("off")"};
  const std::string name = fmt::format("{}_{}", stems.at(field % 10), field / 10);
  switch (field % 10) {
    case 1:
      return {name, fmt::format("-{}", 30 + noise % 70)};
    case 2:
      return {name, noise % 2 == 0 ? "true" : "false"};
    case 3:
      return {name, modes.at(noise % modes.size())};
    case 4:
      return {name, hundredths(noise % 100'000'000)};
    case 5:
      return {name, fmt::format(R"("2026-03-01T10:{:02}:{:02}Z")", noise % 60, noise / 60 % 60)};
    case 6:
      return {name, fmt::format("{}", static_cast<double>(noise % 1000) / 7)};
    case 7:
      return {name, fmt::format(R"("{:012x}")", noise >> 16)};
    case 8:
      return {name, std::to_string(noise % 4096)};
    default:
      return {name, tenths(noise % 1000)};
  }
}

std::vector<Field> mixed_fields(std::uint64_t device, std::uint64_t turn) {
  const std::uint64_t model = scramble(scramble(device) % 500 + 1);
  std::vector<Field> fields;
  for (std::uint64_t i = 0; i < 3 + model % 22; ++i) {
    const std::uint64_t noise = scramble(scramble(device * 32 + i) + turn);
    if (turn == 0 || i == 0 || (noise >> 40) % 3 == 0) {
      // 7 and 300 have no common factor, so a model has no field twice.
      fields.push_back(mixed_field((model / 22 + i * 7) % 300, noise));
    }
  }
  return fields;
}

std::vector<Field> churn_fields(std::uint64_t index) {
  constexpr std::array<std::size_t, 5> lengths{4, 110, 30, 600, 60};
  const std::size_t longest = lengths.at(index / 200'000 % lengths.size());
  const std::string text(longest / 2 + scramble(index) % (longest / 2), 'x');
  return {{"value", tenths(index % 1000)},
          {"text", '"' + text + '"'},
          {fmt::format("invented_{}", index), "1"}};
}

std::vector<Field> wide_fields(std::uint64_t count, std::uint64_t index, std::uint64_t turn) {
  const std::uint64_t first = turn == 0 ? 0 : scramble(index) % count;
  const std::uint64_t end = turn == 0 ? count : first + 1;
  std::vector<Field> fields;
  for (std::uint64_t field = first; field < end; ++field) {
    fields.push_back({fmt::format("register_{}", field), tenths(scramble(index + field) % 1000)});
  }
  return fields;
}

}  // namespace

std::string Report::payload() const {
  std::string text;
  for (const Field& field : fields) {
    text += text.empty() ? "{\"" : ",\"";
    text += field.name + "\":" + field.json;
  }
  return text + '}';
}

Workload::Workload(const Arguments& arguments)
    : fleet_(arguments.text("fleet", "uniform")),
      prefix_(arguments.text("prefix", "g")),
      devices_(arguments.number("devices", 100'000)),
      wide_fields_(arguments.number("fields", 10)) {}

Report Workload::report(std::uint64_t index) const {
  // A new prime stride each turn, so that memory is not visited in the order it was filled.
  constexpr std::array<std::uint64_t, 4> strides{15'485'863, 32'452'843, 49'979'687, 67'867'967};
  const std::uint64_t turn = index / devices_;
  const std::uint64_t device = index % devices_ * strides.at(turn % strides.size()) % devices_;
  Report report{prefix_ + std::to_string(device % 16), fmt::format("sensor-{:06}", device)};
  if (fleet_ == "mixed") {
    report.fields = mixed_fields(device, turn);
  } else if (fleet_ == "churn") {
    report.fields = churn_fields(index);
  } else if (fleet_ == "wide") {
    report.fields = wide_fields(wide_fields_, index, turn);
  } else {
    report.fields = uniform_fields(device, turn);
  }
  return report;
}

}  // namespace edgestate::bench
