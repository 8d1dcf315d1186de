#include "gateway/decode/discovery/catalog.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "gateway/core/text.hpp"

namespace edgestate::decode::discovery {
namespace {

constexpr std::size_t most_named = 10;

Verdict over_limit(std::string_view cause) {
  return {Verdict::Kind::over_limit, cause};
}

/// Checks the entity's topics and the length of its fields' names.
Verdict check(const Entity& entity) {
  const Address& address = entity.address;
  for (const Input& input : entity.inputs) {
    if (input.topic.find('#') != std::string::npos || !is_valid_filter(input.topic)) {
      return {Verdict::Kind::damaged, "an entity's topic holds #, or is not a valid topic"};
    }
    if (address.component.size() + address.node.size() + address.object.size() + input.part.size() +
            2 >
        limits::name_bytes) {
      return verdict_of(Outcome::name_too_long);
    }
  }
  return {};
}

/// Whether the two differ at most in `recency`, and give the same device info all the same.
bool are_alike(const Entities& before, const Entities& after) {
  if (before.size() != after.size() || merged_info(before) != merged_info(after)) {
    return false;
  }
  return std::ranges::equal(before, after, [](const Entity& old, Entity entity) {
    entity.recency = old.recency;
    return entity == old;
  });
}

const Entity* find_entity(const Entities& entities, const Address& address) {
  const auto found = std::ranges::lower_bound(entities, address, {}, &Entity::address);
  return found != entities.end() && found->address == address ? &*found : nullptr;
}

}  // namespace

Catalog::Catalog(const SourcePlan& plan, std::size_t source, std::string own_topics, Fleet& fleet,
                 const StoreAccess& store)
    : planned_(plan.sources[source]),
      source_(source),
      own_topics_(std::move(own_topics)),
      fleet_(fleet),
      store_(store) {}

void Catalog::restore() {
  const std::string prefix = planned_.id_prefix + std::string(configs_mark);
  for (const std::string& holder : store_.ids_from(prefix)) {
    const std::string id = planned_.id_prefix + '/' + holder.substr(prefix.size());
    const std::string note = store_.note(holder, configs_note);
    if (const Entities entities = unpack(note); !entities.empty()) {
      note_bytes_ += note.size();
      index(fleet_.restore(id, source_, entities), entities, true);
      store_.observe({.device = holder, .evidence = Evidence::none, .hold = true});
    }
  }
}

Verdict Catalog::decode(Decoding& message) {
  if (has_empty_level(message.levels())) {
    return empty_level();
  }
  const Levels levels = message.levels().first(message.levels().size() - 1);
  Payload& payload = message.payload();
  Config config = payload.empty() ? Config{} : read_config(levels, payload.json(), own_topics_);
  if (config.kind == Config::Kind::from_edgestate) {
    return ignored("the config is one that edgestate publishes");
  }
  const std::string id = planned_.id_prefix + '/' + config.device;
  if (configs_id(id).size() > limits::name_bytes) {
    throw Rejection(Outcome::bad_id);
  }

  Change change{.topic = std::string(text_of(levels)), .held = HeldReadings(store_)};
  refused_.erase(change.topic);
  for (auto [entry, end] = described_.equal_range(std::hash<std::string>{}(change.topic));
       entry != end; ++entry) {
    draft_of(change, entry->second->id);
  }
  if (change.drafts.empty() && config.entities.empty()) {
    return ignored("the config has no entity, and its topic had none");
  }
  if (config.kind == Config::Kind::migrates) {
    for (auto& [device, draft] : change.drafts) {
      for (Entity& entity : draft.after) {
        entity.is_migrating = entity.is_migrating || entity.address.config_topic() == change.topic;
      }
    }
  } else {
    replace(change, id, std::move(config.entities));
  }
  return commit(change, id);
}

Catalog::Draft& Catalog::draft_of(Change& change, const std::string& id) {
  const auto [entry, is_new] = change.drafts.try_emplace(id);
  Draft& draft = entry->second;
  if (is_new) {
    draft.before = fleet_.entities_of(id);
    draft.after = draft.before;
    change.held.collect(id, draft.before);
  }
  return draft;
}

void Catalog::replace(Change& change, const std::string& id, Entities entities) {
  std::size_t total = entities_;
  for (auto& [device, draft] : change.drafts) {
    total -= std::erase_if(draft.after, [&change](const Entity& entity) {
      return entity.address.config_topic() == change.topic;
    });
  }
  if (entities.empty()) {
    return;
  }
  Draft& draft = draft_of(change, id);
  std::uint32_t latest = 0;
  for (const Entity& entity : draft.before) {
    latest = std::max(latest, entity.recency);
  }
  // Known entities come first, so that a limit refuses only new ones.
  std::ranges::stable_partition(entities, [&draft](const Entity& entity) {
    return find_entity(draft.before, entity.address) != nullptr;
  });
  for (Entity& entity : entities) {
    const Entity* previous = find_entity(draft.before, entity.address);
    Verdict verdict = check(entity);
    const bool is_taken_over = verdict.applied() && take_over(change, entity);
    total -= is_taken_over ? 1 : 0;
    if (previous == nullptr && !is_taken_over && total >= planned_.config.max_entities) {
      verdict = over_limit("the source has max_entities entities already");
    } else if (draft.after.size() >= max_device_entities) {
      verdict = over_limit("the device has 1,000 entities already");
    }
    if (!verdict.applied()) {
      change.verdict = refuse(change.topic, verdict);
      continue;
    }
    // Replayed configs come in any order, so one counts as the newest only if its info has changed.
    const bool is_news = !store_.replayed || (previous != nullptr && previous->info != entity.info);
    entity.recency = is_news ? latest + 1 : previous != nullptr ? previous->recency : 0;
    draft.after.push_back(std::move(entity));
    ++total;
  }
  std::ranges::sort(draft.after, {}, &Entity::address);
}

/// Takes out the migrating entity that has this one's unique id, if there is one.
bool Catalog::take_over(Change& change, const Entity& entity) {
  const auto found = migrating_.find(entity.unique_id);
  if (found == migrating_.end()) {
    return false;
  }
  Entities& others = draft_of(change, found->second).after;
  const auto old = std::ranges::find_if(others, [&entity](const Entity& other) {
    return other.is_migrating && other.unique_id == entity.unique_id;
  });
  if (old == others.end()) {
    return false;
  }
  change.held.hand_over(old->address, entity.address);
  others.erase(old);
  return true;
}

Verdict Catalog::commit(Change& change, const std::string& first_id) {
  std::erase_if(change.drafts, [](const auto& entry) {
    return are_alike(entry.second.before, entry.second.after);
  });
  // The device that gains entities is saved first, so that nothing changes if there is no room.
  if (const auto first = change.drafts.find(first_id); first != change.drafts.end()) {
    if (const Verdict verdict = save(first_id, first->second); !verdict.applied()) {
      return refuse(change.topic, verdict);
    }
  } else if (fleet_.devices().contains(first_id) && !store_.find_device(first_id) &&
             !fleet_.devices().at(first_id).readers.empty()) {
    // It was deleted or evicted, and has announced itself again.
    fleet_.describe(first_id);
  }
  for (const auto& [id, draft] : change.drafts) {
    if (id != first_id) {
      save(id, draft);
    }
    if (const auto known = fleet_.devices().find(id); known != fleet_.devices().end()) {
      index(known->second, draft.before, false);
    }
  }
  for (const auto& [id, draft] : change.drafts) {
    Entities changed;
    for (const Entity& entity : draft.after) {
      const Entity* previous = find_entity(draft.before, entity.address);
      if (previous == nullptr || previous->inputs != entity.inputs) {
        changed.push_back(entity);
      }
    }
    if (const Device* device = fleet_.update(id, source_, draft.after, changed, change.held)) {
      index(*device, draft.after, true);
    }
  }
  return change.verdict;
}

Verdict Catalog::save(const std::string& id, const Draft& draft) {
  const std::string holder = configs_id(id);
  const std::string note = pack(draft.after);
  const std::uint64_t total = note_bytes_ + note.size() - store_.note(holder, configs_note).size();
  // Configs are never evicted, so they must leave room for readings.
  if (total > note_bytes_ && total > store_.environment.store.stats().max_bytes / 2) {
    return {Verdict::Kind::no_room, "discovery configs take half of max_memory already"};
  }
  const Verdict verdict = store_.set_note(
      holder, configs_note, note,
      {.evidence = note.empty() ? Evidence::retraction : Evidence::none, .hold = true});
  note_bytes_ = verdict.applied() ? total : note_bytes_;
  return verdict;
}

void Catalog::index(const Device& device, const Entities& entities, bool in) {
  std::set<std::size_t> topics;
  for (const Entity& entity : entities) {
    topics.insert(std::hash<std::string>{}(entity.address.config_topic()));
    if (entity.is_migrating && !entity.unique_id.empty() && in) {
      migrating_[entity.unique_id] = device.id;
    } else if (entity.is_migrating) {
      migrating_.erase(entity.unique_id);
    }
  }
  entities_ = in ? entities_ + entities.size() : entities_ - entities.size();
  for (const std::size_t topic : topics) {
    if (in) {
      described_.emplace(topic, &device);
      continue;
    }
    for (auto [entry, end] = described_.equal_range(topic); entry != end;) {
      entry = entry->second == &device ? described_.erase(entry) : std::next(entry);
    }
  }
}

Verdict Catalog::refuse(const std::string& topic, Verdict verdict) {
  ++refusals_;
  if (refused_.size() < most_named) {
    refused_.emplace(topic, verdict.cause);
  }
  return verdict;
}

std::string Catalog::advice() const {
  std::size_t unsupported = 0;
  std::vector<std::string> templates;
  for (const auto& [id, device] : fleet_.devices()) {
    for (std::size_t i = 0; device.source == source_ && i < device.unsupported.size(); ++i) {
      if (++unsupported <= most_named) {
        templates.push_back(planned_.base + device.unsupported[i]);
      }
    }
  }
  std::vector<std::string> refused;
  refused.reserve(refused_.size());
  for (const auto& [topic, cause] : refused_) {
    refused.push_back(fmt::format("{}{}/config ({})", planned_.base, printable(topic), cause));
  }

  std::vector<std::string> sentences;
  if (unsupported > 0) {
    sentences.push_back(fmt::format(
        "Templates that are not supported, and so give nothing: {}, in {}{}.", unsupported,
        fmt::join(templates, ", "), unsupported > most_named ? " and others" : ""));
  }
  if (!refused.empty()) {
    sentences.push_back(
        fmt::format("Entities refused: {}, as in {}.", refusals_, fmt::join(refused, ", ")));
  }
  if (fleet_.lacks_subscriptions()) {
    sentences.emplace_back(
        "The configs name more topics than can be subscribed to, so some entities stay empty. "
        "Leave devices out with exclude_devices.");
  }
  return fmt::to_string(fmt::join(sentences, " "));
}

}  // namespace edgestate::decode::discovery
