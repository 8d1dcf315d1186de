#pragma once

#include <optional>
#include <string_view>

#include "gateway/settings/document.hpp"

namespace edgestate {

/// What flags and variables give. It beats the file.
struct Overrides {
  std::optional<Setting> broker;
  std::optional<Setting> username;
  std::optional<Setting> password;
  std::optional<Setting> listen;
  std::optional<Setting> token;
  std::optional<Setting> read_token;
  std::optional<Setting> anonymous;
  std::optional<Setting> frame_ancestors;
  std::optional<Setting> db;
  std::optional<Setting> max_memory;
};

/// The flag or variable if there is one, and otherwise the file's value.
std::optional<Setting> pick(const std::optional<Setting>& overriding, const Entry& table,
                            std::string_view key, Setting (Entry::*read)() const = &Entry::setting);

/// As `pick`, for a secret that may instead be kept in a file.
std::optional<Setting> pick_secret(const std::optional<Setting>& overriding, const Entry& table,
                                   std::string_view key);

}  // namespace edgestate
