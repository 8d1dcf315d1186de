#include "gateway/decode/discovery/availability.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "gateway/core/numbers.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode::discovery {
namespace {

/// A note with a number for each signal, `order * 3 + word`, separated by slashes.
constexpr std::string_view words_note = "words";

std::string bridge_id(const Topic& topic) {
  return "discovery//" + std::string(topic.name);
}

bool is_unavailable(const Device& device, const Condition& condition, bool without_bridges) {
  bool any = false;
  bool all = true;
  Said latest;
  for (const std::uint32_t index : condition.signals) {
    const Signal& signal = device.signals[index];
    if (signal.said.word == Word::none || (without_bridges && signal.topic->is_down)) {
      continue;
    }
    any = any || signal.said.word == Word::unavailable;
    all = all && signal.said.word == Word::unavailable;
    latest = signal.said.order > latest.order ? signal.said : latest;
  }
  if (condition.mode == AvailabilityMode::any) {
    return any && all;
  }
  const bool goes_by_latest = condition.mode == AvailabilityMode::latest && latest.order > 0;
  return goes_by_latest ? latest.word == Word::unavailable : any;
}

/// Returns whether any has changed.
bool update_conditions(Device& device) {
  bool changed = false;
  for (Condition& condition : device.conditions) {
    const bool now = is_unavailable(device, condition, /*without_bridges=*/false);
    changed = std::exchange(condition.is_unavailable, now) != now || changed;
  }
  return changed;
}

void count_word(const Signal& signal, bool in) {
  if (signal.said.word != Word::none) {
    Topic& topic = *signal.topic;
    std::uint32_t& count =
        signal.said.word == Word::available ? topic.say_available : topic.say_unavailable;
    count = in ? count + 1 : count - 1;
  }
}

/// The bridge to put the device behind. One that is down is chosen only if the device is offline.
/// Otherwise it is one that is up, so that the store allows for its outages.
const Topic* bridge_of(const Device& device, bool is_offline) {
  const Topic* chosen = nullptr;
  for (const Signal& signal : device.signals) {
    if (signal.topic->is_down && is_offline) {
      return signal.topic;
    }
    if (chosen == nullptr && signal.topic->is_bridge() && !signal.topic->is_down) {
      chosen = signal.topic;
    }
  }
  return chosen;
}

}  // namespace

bool AvailabilityTracker::hear(Device& device, const Topic& topic) {
  bool word_changed = false;
  bool is_renewed = false;
  for (Signal& signal : device.signals) {
    Said& said = signal.said;
    // While the connection lasts, a replay cannot be newer than what has come over it.
    const bool is_known = said.connection == connection();
    if (signal.topic != &topic || signal.in_message == Word::none ||
        (store_.replayed && is_known && said.order > 0)) {
      continue;
    }
    const bool differs = said.word != signal.in_message;
    if (!store_.replayed || (differs && said.word != Word::none)) {
      said.order = ++last_order_;
    }
    count_word(signal, false);
    said.word = signal.in_message;
    said.connection = connection();
    count_word(signal, true);
    word_changed = word_changed || differs;
    is_renewed = is_renewed || !is_known;
  }
  const bool changed = update_conditions(device) || word_changed;
  if (changed) {
    save_words(device);
  }
  return changed || is_renewed;
}

bool AvailabilityTracker::update_bridge(Topic& topic) {
  const bool is_down = topic.is_bridge() && topic.say_unavailable > 0 && topic.say_available == 0 &&
                       bridge_id(topic).size() <= limits::name_bytes;
  if (std::exchange(topic.is_down, is_down) == is_down) {
    return false;
  }
  store_.observe({.device = bridge_id(topic),
                  .evidence = is_down ? Evidence::offline : Evidence::online,
                  .replayed = store_.replayed,
                  .is_bridge = true,
                  .hold = is_down});
  return true;
}

void AvailabilityTracker::update_device(const Device& device, bool announced) {
  const std::optional<DeviceView> view = store_.find_device(device.id);
  if (!view) {
    return;
  }
  const bool is_offline = !device.conditions.empty() &&
                          std::ranges::all_of(device.conditions, &Condition::is_unavailable);
  const Topic* bridge = bridge_of(device, is_offline);
  const bool is_own_fault =
      is_offline && std::ranges::all_of(device.conditions, [&](const Condition& condition) {
        return is_unavailable(device, condition, /*without_bridges=*/true);
      });
  const bool says_online = std::ranges::any_of(device.signals, [this](const Signal& signal) {
    return signal.is_own() && says_available(signal);
  });

  Observation observation{.device = device.id,
                          .evidence = Evidence::none,
                          .replayed = store_.replayed,
                          .traits = device.traits()};
  if (is_own_fault) {
    observation.evidence = Evidence::offline;
  } else if (says_online) {
    // An old "online" is no sign of life, but starts the timeout of a device that was never heard.
    const bool is_timed = static_cast<bool>(device.timeout);
    observation.evidence = announced || !is_timed ? Evidence::online : Evidence::relayed_online;
    observation.replayed = !announced;
  } else if (view->facts().offline != OfflineMark::none) {
    observation.evidence = Evidence::availability_void;
  }

  const std::string bridge_name =
      bridge != nullptr ? bridge_id(*bridge) : std::string(device.source_bridge);
  observation.bridge =
      bridge_name.size() <= limits::name_bytes ? std::string_view(bridge_name) : "";
  std::vector<FieldMark> marks;
  for (const Reader& reader : device.readers) {
    const bool is_stale = device.is_unavailable(reader);
    marks.push_back({device.name_of(reader),
                     is_stale ? FieldMark::Kind::unavailable : FieldMark::Kind::available});
  }
  // A mark also covers the names under its own, so the longer name must be applied last.
  std::ranges::sort(marks, {}, &FieldMark::name);
  observation.marks = marks;
  store_.observe(observation);
}

void AvailabilityTracker::count_in(const Device& device, bool in) {
  std::set<Topic*> watched;
  for (const Signal& signal : device.signals) {
    count_word(signal, in);
    if (Topic& topic = *signal.topic; watched.insert(&topic).second) {
      topic.watchers = in ? topic.watchers + 1 : topic.watchers - 1;
    }
  }
}

void AvailabilityTracker::carry_words(const Device& old, Device& device) {
  std::map<std::pair<const Topic*, const Rule*>, Said> known;
  std::set<const Device*> asked;
  const auto learn_from = [&](const Device& other) {
    for (const Signal& signal :
         asked.insert(&other).second ? other.signals : std::span<const Signal>{}) {
      known.try_emplace({signal.topic, signal.rule.get()}, signal.said);
    }
  };
  learn_from(old);
  for (Signal& signal : device.signals) {
    const std::vector<Device*>& others = signal.topic->devices;
    const auto other = std::ranges::find_if(others, [&](const Device* candidate) {
      return candidate != &old && candidate->watches(*signal.topic);
    });
    if (other != others.end()) {
      learn_from(**other);
    }
    if (const auto found = known.find({signal.topic, signal.rule.get()}); found != known.end()) {
      signal.said = found->second;
    }
  }
  update_conditions(device);
}

void AvailabilityTracker::save_words(const Device& device) {
  std::string note;
  for (const Signal& signal : device.signals) {
    note += note.empty() ? "" : "/";
    note += std::to_string(signal.said.order * 3 + static_cast<std::uint64_t>(signal.said.word));
  }
  store_.set_note(configs_id(device.id), words_note, note);
}

void AvailabilityTracker::restore_words(Device& device) {
  const std::string note = store_.note(configs_id(device.id), words_note);
  const std::vector<std::string_view> codes = split_levels(note);
  if (codes.size() != device.signals.size()) {
    return;
  }
  for (std::size_t i = 0; i < codes.size(); ++i) {
    const std::uint64_t code = parse_number<std::uint64_t>(codes[i]).value_or(0);
    device.signals[i].said = {static_cast<Word>(code % 3), code / 3};
    last_order_ = std::max(last_order_, code / 3);
  }
  update_conditions(device);
}

bool AvailabilityTracker::says_available(const Signal& signal) const {
  return signal.said.word == Word::available && signal.said.connection == connection();
}

}  // namespace edgestate::decode::discovery
