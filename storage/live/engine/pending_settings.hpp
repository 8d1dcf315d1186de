#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "storage/live/records/rules.hpp"
#include "storage/live/records/text_table.hpp"

namespace edgestate::live {

struct State;

std::optional<std::string> check_settings(const StoreSettings& settings);

/// New settings that are not yet in force. The store first adds up, in slices, the devices that
/// could not be evicted under them, and refuses the settings if those would not fit.
class PendingSettings {
 public:
  using Decided = std::function<void(std::optional<std::string>)>;

  PendingSettings(StoreSettings settings, Decided decided);

  /// Counts a slice of the devices. Returns whether it has counted them all.
  bool count_slice(const State& state);
  /// Puts the settings in force if what cannot be evicted fits them, and reports either way.
  void conclude(State& state);
  void abandon(std::string cause) { decided_(std::move(cause)); }

 private:
  /// One group's devices that cannot be evicted.
  struct Tally {
    std::size_t devices = 0;
    std::uint64_t bytes = 0;
  };

  void count_name(const State& state, TextId name);
  std::optional<std::string> refusal(const State& state) const;

  std::shared_ptr<const Rules> rules_;
  Decided decided_;
  std::string after_;
  std::uint64_t total_bytes_ = 0;
  std::map<std::string, Tally, std::less<>> groups_;
  std::vector<bool> names_seen_;
};

}  // namespace edgestate::live
