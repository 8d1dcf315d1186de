#include "gateway/settings/overrides.hpp"

#include "gateway/settings/secrets.hpp"

namespace edgestate {

std::optional<Setting> pick(const std::optional<Setting>& overriding, const Entry& table,
                            std::string_view key, Setting (Entry::*read)() const) {
  if (overriding) {
    return overriding;
  }
  if (const auto entry = table.find(key)) {
    return (*entry.*read)();
  }
  return std::nullopt;
}

std::optional<Setting> pick_secret(const std::optional<Setting>& overriding, const Entry& table,
                                   std::string_view key) {
  if (overriding && !table.find(key)) {
    return overriding;  // The file that `<key>_file` names need not exist then.
  }
  const auto secret = find_secret(table, key);
  return overriding ? overriding : secret;
}

}  // namespace edgestate
