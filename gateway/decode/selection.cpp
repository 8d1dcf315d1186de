#include "gateway/decode/selection.hpp"

#include <algorithm>

#include "gateway/decode/json.hpp"
#include "storage/live/glob.hpp"

namespace edgestate::decode {
namespace {

bool passes(std::string_view text, const std::vector<std::string>& include,
            const std::vector<std::string>& exclude) {
  const auto matches = [text](const std::string& glob) {
    return glob_matches(glob, text);
  };
  return (include.empty() || std::ranges::any_of(include, matches)) &&
         std::ranges::none_of(exclude, matches);
}

/// A sensor that fails with -127 may print it as -127.00.
bool is_same_reading(const Value& a, const Value& b) {
  const auto is_float_of = [](const Value& real, const Value& whole) {
    return std::holds_alternative<std::int64_t>(whole) &&
           real == Value{static_cast<double>(std::get<std::int64_t>(whole))};
  };
  return a == b || is_float_of(a, b) || is_float_of(b, a);
}

}  // namespace

Selection::Selection(const SourceConfig& config) : config_(config), words_(config) {
  JsonParser parser;
  for (const std::string& text : config.no_reading) {
    const Json json = parser.parse(text);
    if (json.text()) {
      no_reading_.emplace_back(std::string_view(no_reading_text_.emplace_back(*json.text())));
    } else if (json.scalar()) {
      no_reading_.push_back(*json.scalar());
    }
  }
}

bool Selection::takes_device(std::string_view id) const {
  return passes(id, config_.include_devices, config_.exclude_devices);
}

void Selection::narrow(Fields& fields) const {
  if (no_reading_.empty() && config_.include.empty() && config_.exclude.empty()) {
    return;
  }
  std::erase_if(fields.changes(), [&](const FieldChange& change) {
    const auto is_this = [&](const Value& value) {
      return is_same_reading(value, *change.value);
    };
    if (change.value && std::ranges::any_of(no_reading_, is_this)) {
      fields.mark(change.name);
      return true;
    }
    return change.value && !passes(change.name, config_.include, config_.exclude);
  });
}

}  // namespace edgestate::decode
