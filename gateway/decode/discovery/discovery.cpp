#include "gateway/decode/discovery/discovery.hpp"

#include <algorithm>
#include <utility>

#include "gateway/decode/presets.hpp"

namespace edgestate::decode {
namespace discovery {

Discovery::Discovery(const SourcePlan& plan, const FilterTree& filters,
                     const Environment& environment, Discovery* previous)
    : plan_(plan),
      store_{environment},
      link_(previous != nullptr ? previous->link_ : nullptr),
      fleet_(plan, filters, store_, link_ != nullptr ? *link_ : recent_) {
  if (previous != nullptr) {
    const bool was_restored = previous->is_restored_;
    inherited_topics_ =
        was_restored ? previous->fleet_.topics().names() : previous->inherited_topics_;
    source_names_ = previous->source_names_;
  }
}

std::unique_ptr<Decoder> Discovery::add_source(std::size_t source, const Selection& selection,
                                               const std::string& own_topics) {
  fleet_.selections().resize(plan_.sources.size());
  fleet_.selections()[source] = &selection;
  source_names_.insert(plan_.sources[source].id_prefix);
  auto catalog = std::make_unique<Catalog>(plan_, source, own_topics, fleet_, store_);
  catalogs_.push_back(catalog.get());
  return catalog;
}

void Discovery::connect(Subscriber& subscriber, BootTime now) {
  link_ = &subscriber;
  fleet_.subscribe_with(subscriber);
  step(now);
}

void Discovery::step(BootTime now) {
  store_.now = now;
  store_.replayed = true;
  restore();
  finish();
}

/// Not in the constructor, which runs before the store is filled from the snapshot.
void Discovery::restore() {
  if (std::exchange(is_restored_, true)) {
    return;
  }
  // The configs of a source that is turned off are left to expire.
  for (const std::string& name : source_names_) {
    if (std::ranges::count(plan_.sources, name, &PlannedSource::id_prefix) == 0) {
      for (const std::string& id : store_.ids_from(name + "//")) {
        store_.observe({.device = id, .evidence = Evidence::none, .hold = false});
      }
    }
  }
  for (Catalog* catalog : catalogs_) {
    catalog->restore();
  }
  fleet_.finish_restore();
  for (const std::string& topic : std::exchange(inherited_topics_, {})) {
    if (link_ != nullptr && !fleet_.topics().contains(topic)) {
      link_->drop_topic(topic);
    }
  }
}

std::optional<std::size_t> Discovery::begin(const Message& message, Levels levels) {
  store_.now = message.arrived - message.waited;
  restore();
  store_.replayed = message.replayed;
  fleet_.topics().match(levels, matched_);
  return matched_.empty() ? std::nullopt : std::optional(matched_[0]->devices[0]->source);
}

void Discovery::keep(const Message& message) {
  if (link_ == nullptr && !catalogs_.empty()) {
    recent_.keep(message);
  }
}

void Discovery::notice_device(std::string_view id) {
  if (fleet_.describes(id)) {
    new_devices_.emplace_back(id);
  }
}

void Discovery::finish() {
  if (new_devices_.empty()) {
    return;
  }
  for (const std::string& id : std::exchange(new_devices_, {})) {
    if (store_.find_device(id)) {
      fleet_.describe(id);
    }
  }
}

}  // namespace discovery

Preset discovery_preset() {
  return {.name = "discovery",
          .base = "homeassistant",
          .filters = {"+/+/config", "+/+/+/config"},
          .chatter = {"status"},
          .defaults = {.ttl = discovery::usual_ttl}};
}

}  // namespace edgestate::decode
