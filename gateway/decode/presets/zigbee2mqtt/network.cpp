#include "gateway/decode/presets/zigbee2mqtt/network.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "gateway/core/json_writer.hpp"

namespace edgestate::decode::zigbee {
namespace {

// On the bridge's placeholder.
constexpr std::string_view members_note = "zigbee/devices";
constexpr std::string_view settings_note = "zigbee/settings";
constexpr std::string_view groups_note = "zigbee/groups";
// A device's last availability word is in one of these notes, by whether the store was given it.
// Replays come in any order, so settings or an inventory that come later may change whether it
// counts.
constexpr std::string_view shown_word_note = "zigbee/word";
constexpr std::string_view unshown_word_note = "zigbee/word?";

/// Zigbee2MQTT's own limit for devices that it does not ping.
constexpr Duration longest_starting_timeout = std::chrono::hours{25};
constexpr Duration shortest_starting_timeout = std::chrono::minutes{15};

std::string id_for(const Decoding& message, std::string_view name) {
  return std::string(message.routing().source) + '/' + std::string(name);
}

/// The name in a device's id. None for the id of a bridge.
std::optional<std::string_view> name_in(const Decoding& message, std::string_view id) {
  const std::string_view name = id.substr(message.routing().source.size() + 1);
  return name.starts_with('/') ? std::nullopt : std::optional(name);
}

std::array<NoteChange, 2> word_notes(std::string_view word, bool shown) {
  return {{{.key = shown ? shown_word_note : unshown_word_note, .bytes = word},
           {.key = shown ? unshown_word_note : shown_word_note}}};
}

/// The bridge repeats "online" at each start, whether or not it has heard from the device.
Evidence evidence_of(std::string_view word) {
  return word == "online" ? Evidence::relayed_online : Evidence::offline;
}

std::string members_json(const std::map<std::string, Member, std::less<>>& members) {
  std::string text;
  JsonWriter json(text);
  json.begin_object();
  for (const auto& [name, member] : members) {
    json.begin_array(name);
    json.value(member.address);
    json.value(Duration{member.habits.period});
    json.value(std::int64_t{member.habits.on_battery});
    json.value(std::int64_t{member.habits.is_awake});
    json.value(std::int64_t{member.has_left});
    json.end_array();
  }
  json.end_object();
  return text;
}

Member member_from(Json saved) {
  std::vector<Json> items;
  saved.for_each_element([&items](Json item) { items.push_back(item); });
  items.resize(5);
  const double period = std::clamp(items[1].number().value_or(0), 0.0, 65535.0);
  return {.address = std::string(items[0].text().value_or("")),
          .habits = {.period = std::chrono::seconds{static_cast<std::int64_t>(period)},
                     .on_battery = items[2].number() == 1,
                     .is_awake = items[3].number() == 1},
          .has_left = items[4].number() == 1};
}

/// Whether only its availability made it a device.
bool has_only_a_word(const Decoding& message, std::string_view id) {
  const std::optional<DeviceView> device = message.find(id);
  bool has_nothing_else = device && !device->facts().placeholder;
  if (has_nothing_else) {
    device->for_each_reading([&](const Reading&) { has_nothing_else = false; });
  }
  return has_nothing_else;
}

/// Notes go with a rename only if the decoder carries them.
void rename(Decoding& message, const std::string& from, const std::string& to) {
  std::vector<std::pair<std::string, std::string>> kept;
  for (const std::string& id : {from, to}) {
    if (const std::optional<DeviceView> device = message.find(id)) {
      device->for_each_note([&kept](const Note& note) {
        if (note.key.starts_with("zigbee/")) {
          kept.emplace_back(note.key, note.bytes);
        }
      });
    }
  }
  message.environment().effects.rename(from, to, message.arrived());
  std::vector<NoteChange> notes;
  notes.reserve(kept.size());
  for (const auto& [key, bytes] : kept) {
    notes.push_back({key, bytes});
  }
  message.apply({.device = to, .evidence = Evidence::none, .notes = notes});
}

}  // namespace

void Network::recall(Decoding& message) {
  if (std::exchange(recalled_, true)) {
    return;
  }
  const std::string_view bridge = message.bridge_id("bridge");
  JsonParser parser;
  settings_ = read_settings(parser.parse(message.note_of(bridge, settings_note)));
  groups_ = read_groups(parser.parse(message.note_of(bridge, groups_note))).value_or(Groups{});
  const Json saved = parser.parse(message.note_of(bridge, members_note));
  Members members;
  saved.for_each_member([&](std::string_view name, Json json) {
    Member member = member_from(json);
    const std::optional<DeviceView> device = message.find(id_for(message, name));
    member.traits = traits_of(member, device && device->facts().traits.pinged);
    members.emplace(name, std::move(member));
  });
  set_members(std::move(members));
  has_inventory_ = saved.is_object();
}

Member* Network::find(std::string_view name) {
  const auto found = members_.find(name);
  return found == members_.end() ? nullptr : &found->second;
}

std::string_view Network::name_of(std::string_view address) const {
  const auto found = names_by_address_.find(address);
  return found == names_by_address_.end() ? "" : found->second;
}

Verdict Network::save(Decoding& message, std::string_view key, std::string_view json) {
  const NoteChange note{key, json, /*durable=*/true};
  return message.apply({.device = message.bridge_id("bridge"),
                        .evidence = Evidence::none,
                        .notes = {&note, 1},
                        .hold = true});
}

void Network::set_members(Members members) {
  members_ = std::move(members);
  names_by_address_.clear();
  for (const auto& [name, member] : members_) {
    names_by_address_.emplace(member.address, name);
  }
}

// The inventory

Network::Members Network::next_members(const std::vector<InventoryEntry>& entries,
                                       bool replayed) const {
  using Standing = InventoryEntry::Standing;
  Members next;
  std::set<std::string_view> present;
  for (const InventoryEntry& entry : entries) {
    present.insert(entry.address);
    // A device that is interviewed again has not gone anywhere.
    const auto known = members_.find(name_of(entry.address));
    const bool stays = entry.standing == Standing::being_interviewed && known != members_.end();
    if (entry.standing == Standing::listed) {
      next.emplace(entry.name, Member{entry.address, entry.habits});
    } else if (stays) {
      next.emplace(entry.name, Member{entry.address, known->second.habits, known->second.has_left});
    }
  }
  for (const auto& [name, member] : members_) {
    // A device that drops out of a live inventory without its topic being cleared has left by
    // itself. After a replayed inventory that cannot be told, so it counts as removed.
    const bool has_left = member.has_left || (!replayed && !member.was_cleared);
    if (!present.contains(member.address) && has_left) {
      next.emplace(name, Member{member.address, member.habits, /*has_left=*/true});
    }
  }
  return next;
}

void Network::remove_absent(Decoding& message, const Members& next) const {
  std::set<std::string_view> staying;
  for (const auto& [name, member] : next) {
    staying.insert(member.address);
  }
  for (const std::string& id : message.ids_under(message.routing().source)) {
    const std::optional<std::string_view> name = name_in(message, id);
    const std::optional<DeviceView> device = message.find(id);
    if (!name || !device || device->facts().placeholder) {
      continue;
    }
    const auto member = members_.find(*name);
    if (member != members_.end() && !staying.contains(member->second.address)) {
      message.apply({.device = id, .evidence = Evidence::removal});
    } else if (member == members_.end() && !next.contains(*name)) {
      message.apply({.device = id, .evidence = Evidence::retraction});
    }
  }
}

std::vector<std::string> Network::follow_renames(Decoding& message, const Members& next) const {
  std::vector<std::pair<std::string, std::string>> moves;
  for (const auto& [name, member] : next) {
    const std::string_view old_name = name_of(member.address);
    if (!old_name.empty() && old_name != name) {
      moves.emplace_back(id_for(message, old_name), name);
    }
  }
  // Devices can swap names while the gateway is away, so one that is in the way steps aside first.
  for (auto& [from, name] : moves) {
    if (next.contains(*name_in(message, from))) {
      const std::string aside = id_for(message, '/' + next.find(name)->second.address);
      rename(message, std::exchange(from, aside), aside);
    }
  }
  std::vector<std::string> renamed;
  for (const auto& [from, name] : moves) {
    const std::string to = id_for(message, name);
    if (message.routing().selection->takes_device(to)) {
      rename(message, from, to);
      renamed.push_back(name);
    } else {
      message.apply({.device = from, .evidence = Evidence::removal});
    }
  }
  return renamed;
}

Verdict Network::take_inventory(Decoding& message, const std::vector<InventoryEntry>& entries,
                                std::vector<std::string>& renamed) {
  Members next = next_members(entries, message.replayed());
  // One that has left and was then deleted is forgotten.
  std::erase_if(next, [&](const auto& item) {
    return item.second.has_left && !message.find(id_for(message, name_of(item.second.address)));
  });
  if (const Verdict saved = save(message, members_note, members_json(next)); !saved.applied()) {
    return saved;
  }
  remove_absent(message, next);
  renamed = follow_renames(message, next);
  std::set<std::string, std::less<>> had_left;
  for (const auto& [name, member] : members_) {
    if (member.has_left) {
      had_left.insert(member.address);
    }
  }
  set_members(std::move(next));
  has_inventory_ = true;

  Verdict verdict;
  const std::string_view bridge = message.bridge_id("bridge");
  for (const InventoryEntry& entry : entries) {
    const std::string id = id_for(message, entry.name);
    Member* member = find(entry.name);
    if (member == nullptr || member->has_left || !message.routing().selection->takes_device(id)) {
      continue;
    }
    if (had_left.contains(entry.address)) {
      message.apply({.device = id, .evidence = Evidence::availability_void});
    }
    const NoteChange note{Description::own_note, entry.description, /*durable=*/true};
    // With its traits, so that listeners hear of the device once.
    const bool has_word = !message.note_of(id, shown_word_note).empty() ||
                          !message.note_of(id, unshown_word_note).empty();
    const Verdict listed = message.apply({.device = id,
                                          .evidence = Evidence::listing,
                                          .notes = {&note, 1},
                                          .traits = traits_of(*member, has_word),
                                          .bridge = bridge});
    verdict = listed.applied() ? verdict : listed;
    apply_settings(message, id, member);
  }
  for (const auto& [name, member] : members_) {
    if (member.has_left) {
      message.apply({.device = id_for(message, name), .evidence = Evidence::offline});
    }
  }
  return verdict;
}

// Settings and availability

bool Network::believes_availability(const Member* member) const {
  if (has_inventory_ && (member == nullptr || member->has_left)) {
    return false;
  }
  if (settings_ && member == nullptr) {
    // With no inventory the address is unknown, so it may be any device that has availability on.
    return settings_->has_availability("") ||
           std::ranges::any_of(settings_->own_availability,
                               [](const auto& own) { return own.second; });
  }
  return !settings_ || settings_->has_availability(member->address);
}

Traits Network::traits_of(const Member& member, bool has_word) const {
  const Habits& habits = member.habits;
  const bool has_period = habits.period.count() > 0;
  const Duration timeout = has_period
                               ? std::clamp<Duration>(3 * habits.period, shortest_starting_timeout,
                                                      longest_starting_timeout)
                               : longest_starting_timeout;
  const bool pinged =
      habits.is_awake && (settings_ ? settings_->has_availability(member.address) : has_word);
  return {.ttl = Ttl::learned(timeout),
          .listed = true,
          .pinged = pinged,
          .may_be_quiet = !pinged && !has_period && !habits.on_battery};
}

/// Gives a device the traits, and the availability, that the inventory and the settings now call
/// for.
void Network::apply_settings(Decoding& message, const std::string& id, Member* member) const {
  const std::optional<DeviceView> device = message.find(id);
  const DeviceFacts facts = device ? device->facts() : DeviceFacts{};
  const std::string shown = message.note_of(id, shown_word_note);
  const std::string unshown = message.note_of(id, unshown_word_note);
  Observation observation{.device = id, .evidence = Evidence::none, .replayed = true};
  if (member != nullptr) {
    member->traits = traits_of(*member, !shown.empty() || !unshown.empty());
    observation.traits = member->traits;
  }
  std::array<NoteChange, 2> notes;
  if (believes_availability(member)) {
    if (!unshown.empty()) {
      notes = word_notes(unshown, /*shown=*/true);
      observation.notes = notes;
      observation.evidence = evidence_of(unshown);
      observation.creates = true;
    }
  } else if (!shown.empty() || facts.offline != OfflineMark::none || facts.presumed_online) {
    notes = word_notes(shown, /*shown=*/false);
    observation.notes = std::span(notes).first(shown.empty() ? 0 : notes.size());
    observation.evidence = Evidence::availability_void;
  }
  if (observation.evidence != Evidence::none ||
      facts.traits != observation.traits.value_or(Traits{})) {
    message.apply(observation);
  }
}

Verdict Network::take_settings(Decoding& message, BridgeSettings settings) {
  const std::string json = settings.to_json();
  if (settings_ && settings_->to_json() == json) {
    return {};
  }
  if (const Verdict saved = save(message, settings_note, json); !saved.applied()) {
    return saved;
  }
  settings_ = std::move(settings);
  for (const std::string& id : message.ids_under(message.routing().source)) {
    const std::optional<std::string_view> name = name_in(message, id);
    Member* member = name ? find(*name) : nullptr;
    if (!name || (has_inventory_ && (member == nullptr || member->has_left))) {
      continue;
    }
    apply_settings(message, id, member);
    if (member == nullptr && !believes_availability(nullptr) && has_only_a_word(message, id)) {
      message.apply({.device = id, .evidence = Evidence::retraction});
    }
  }
  return {};
}

Verdict Network::take_groups(Decoding& message, Groups groups) {
  const Verdict saved = save(message, groups_note, to_json(groups));
  if (saved.applied()) {
    groups_ = std::move(groups);
  }
  return saved;
}

Verdict Network::take_availability(Decoding& message, std::string_view name, Evidence word) {
  const std::string_view text = word == Evidence::online ? "online" : "offline";
  Member* member = find(name);
  const bool is_believed = believes_availability(member);
  const std::array<NoteChange, 2> notes = word_notes(text, is_believed);
  if (!is_believed) {
    if (member == nullptr || !member->has_left) {
      message.submit({.evidence = Evidence::none, .notes = notes});
    }
    return ignored(has_inventory_ && (member == nullptr || member->has_left)
                       ? "the inventory lists no device of this name"
                       : "availability is off in Zigbee2MQTT, so this is left over from earlier");
  }
  Observation observation{.evidence = evidence_of(text),
                          .notes = notes,
                          .creates = true,
                          .bridge = message.bridge_id("bridge")};
  if (member != nullptr) {
    member->traits = traits_of(*member, /*has_word=*/true);
    observation.traits = member->traits;
  }
  return message.submit(observation);
}

}  // namespace edgestate::decode::zigbee
