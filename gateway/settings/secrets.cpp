#include "gateway/settings/secrets.hpp"

#include <fmt/format.h>

#include <string>

#include "gateway/core/text.hpp"
#include "gateway/settings/values.hpp"

namespace edgestate {

std::optional<Setting> find_secret(const Entry& table, std::string_view key) {
  constexpr std::size_t most_secret_bytes = 65535;  // as much as an MQTT string holds
  const auto given = table.find(key);
  const auto file = table.find(fmt::format("{}_file", key));
  if (!file) {
    return given ? std::optional{given->text()} : std::nullopt;
  }
  if (given) {
    file->fail(fmt::format("{} is given too; keep one of them", key));
  }
  const Setting path = file->path();
  std::string secret = read_text_file(path, most_secret_bytes);
  secret.erase(secret.find_last_not_of("\r\n") + 1);
  if (secret.empty() || secret.find_first_of(std::string_view{"\n\0", 2}) != std::string::npos) {
    path.fail(
        fmt::format("{} must hold the {} alone, on one line of UTF-8", printable(path.text), key));
  }
  return Setting{secret, path.origin};
}

}  // namespace edgestate
