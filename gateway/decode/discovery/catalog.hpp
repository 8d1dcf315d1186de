#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "gateway/decode/decoder.hpp"
#include "gateway/decode/discovery/config.hpp"
#include "gateway/decode/discovery/fleet.hpp"

namespace edgestate::decode::discovery {

inline constexpr std::size_t max_device_entities = 1000;

/// Takes the config messages of one source, within its limits, and keeps them in the store.
class Catalog : public Decoder {
 public:
  /// `source` is its index in the plan.
  Catalog(const SourcePlan& plan, std::size_t source, std::string own_topics, Fleet& fleet,
          const StoreAccess& store);

  /// Takes up the configs that the store has.
  void restore();
  Verdict decode(Decoding& message) override;
  std::string advice() const override;

 private:
  /// A device's entities before and after the config in hand.
  struct Draft {
    Entities before;
    Entities after;
  };

  /// All that one config changes.
  struct Change {
    std::string topic;
    std::map<std::string, Draft> drafts;
    HeldReadings held;
    Verdict verdict;
  };

  Draft& draft_of(Change& change, const std::string& id);
  void replace(Change& change, const std::string& id, Entities entities);
  bool take_over(Change& change, const Entity& entity);
  Verdict commit(Change& change, const std::string& first_id);
  Verdict save(const std::string& id, const Draft& draft);
  void index(const Device& device, const Entities& entities, bool in);
  Verdict refuse(const std::string& topic, Verdict verdict);

  const PlannedSource& planned_;
  std::size_t source_;
  std::string own_topics_;
  Fleet& fleet_;
  const StoreAccess& store_;

  /// The device that each config topic describes. It is keyed by the topic's hash, to save memory.
  std::unordered_multimap<std::size_t, const Device*> described_;
  /// The device of each entity that may be taken over, by its unique id.
  std::map<std::string, std::string, std::less<>> migrating_;
  std::size_t entities_ = 0;
  std::uint64_t note_bytes_ = 0;
  std::uint64_t refusals_ = 0;
  /// The first few config topics with a refusal, and its cause.
  std::map<std::string, std::string_view> refused_;
};

}  // namespace edgestate::decode::discovery
