#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/decode/decoding.hpp"
#include "gateway/decode/presets/zigbee2mqtt/bridge_messages.hpp"

namespace edgestate::decode::zigbee {

/// A device that the inventory lists, or that has left it by itself.
struct Member {
  std::string address;
  Habits habits;
  bool has_left = false;

  // The rest is not kept through a restart.
  Traits traits;
  /// Its topic was emptied, which the next inventory explains as a removal or a rename.
  bool was_cleared = false;
};

/// One Zigbee network: its inventory, settings and groups, and their effect on the store.
///
/// They are saved in durable notes on the bridge's placeholder. The copy held here is bounded by
/// the limit on those notes.
class Network {
 public:
  /// Reads the notes, the first time that it is called.
  void recall(Decoding& message);

  bool has_inventory() const { return has_inventory_; }
  const std::optional<BridgeSettings>& settings() const { return settings_; }
  const Groups& groups() const { return groups_; }
  /// Null if there is none of that name.
  Member* find(std::string_view name);
  /// Empty if no member has that address.
  std::string_view name_of(std::string_view address) const;

  /// Brings the store's devices into line with the inventory. Adds the new names of those that it
  /// renames to `renamed`.
  Verdict take_inventory(Decoding& message, const std::vector<InventoryEntry>& entries,
                         std::vector<std::string>& renamed);
  Verdict take_settings(Decoding& message, BridgeSettings settings);
  Verdict take_groups(Decoding& message, Groups groups);
  /// For the device of this name, which the message's id names.
  Verdict take_availability(Decoding& message, std::string_view name, Evidence word);

 private:
  using Members = std::map<std::string, Member, std::less<>>;

  Verdict save(Decoding& message, std::string_view key, std::string_view json);
  void set_members(Members members);
  Members next_members(const std::vector<InventoryEntry>& entries, bool replayed) const;
  void remove_absent(Decoding& message, const Members& next) const;
  std::vector<std::string> follow_renames(Decoding& message, const Members& next) const;
  bool believes_availability(const Member* member) const;
  Traits traits_of(const Member& member, bool has_word) const;
  void apply_settings(Decoding& message, const std::string& id, Member* member) const;

  bool recalled_ = false;
  bool has_inventory_ = false;
  Members members_;
  std::map<std::string_view, std::string_view> names_by_address_;
  std::optional<BridgeSettings> settings_;
  Groups groups_;
};

}  // namespace edgestate::decode::zigbee
