#include "storage/live/presence/proof.hpp"

namespace edgestate::live {
namespace {

using Alive = Proof::Alive;
using Readings = Proof::Readings;
using Word = Proof::Word;

Proof proof_of_kind(Evidence evidence) {
  switch (evidence) {
    case Evidence::report:
      return {.alive = Alive::yes, .reading_ends_offline = true};
    case Evidence::relayed_report:
    case Evidence::sign_of_life:
      return {.alive = Alive::yes};
    case Evidence::full_report:
      return {.readings = Readings::complete, .alive = Alive::yes, .word = Word::online};
    case Evidence::cached_copy:
      return {.readings = Readings::cached};
    case Evidence::guess:
      return {.readings = Readings::guessed};
    case Evidence::correction:
      return {.readings = Readings::corrected};
    case Evidence::online:
      return {.alive = Alive::yes, .word = Word::online};
    case Evidence::relayed_online:
      return {.alive = Alive::if_news, .word = Word::online};
    case Evidence::asleep:
      return {.alive = Alive::yes, .word = Word::asleep};
    case Evidence::offline:
      return {.word = Word::offline};
    case Evidence::offline_with_bridge:
      return {.word = Word::offline_with_bridge};
    case Evidence::availability_void:
      return {.word = Word::forget};
    case Evidence::listing:
      return {.creates = true};
    case Evidence::gap:
      return {.gap = true};
    case Evidence::removal:
    case Evidence::retraction:
    case Evidence::none:
      break;
  }
  return {};
}

Word word_of(Availability availability) {
  switch (availability) {
    case Availability::online:
      return Word::online;
    case Availability::offline:
      return Word::offline;
    case Availability::offline_with_bridge:
      return Word::offline_with_bridge;
    case Availability::unchanged:
      break;
  }
  return Word::none;
}

}  // namespace

Proof proof_of(const Observation& observation) {
  Proof proof = proof_of_kind(observation.evidence);
  proof.creates = proof.creates || observation.creates;
  if (proof.readings == Readings::corrected) {
    proof.origin = observation.origin;
  }
  // A replay may be old, so it cannot show that a reading is gone or beat one with a later time.
  if (observation.replayed && proof.readings == Readings::complete) {
    proof.readings = Readings::reported;
  }
  return proof;
}

Proof proof_of(const Update& update) {
  Proof proof{
      .readings = update.restamp ? Readings::corrected : Readings::reported,
      .word = word_of(update.availability),
      .reading_ends_offline = update.reading_ends_offline && !update.restamp,
      .creates = update.creates,
  };
  if (update.restamp) {
    proof.origin = update.restamp->origin;
    proof.measured = update.restamp->measured;
  }
  const bool is_offline = proof.word == Word::offline || proof.word == Word::offline_with_bridge;
  if (update.hearing != Hearing::none && !update.restamp && !is_offline) {
    proof.alive = update.hearing == Hearing::first_only ? Alive::if_news : Alive::yes;
  }
  return proof;
}

Observation observation_of(const Update& update) {
  return {.device = update.device,
          .evidence = update.removes ? Evidence::removal : Evidence::none,
          .replayed = update.replayed,
          .fields = update.fields,
          .notes = update.notes,
          .heard_at =
              update.hearing == Hearing::reported ? std::optional(update.heard_at) : std::nullopt,
          .bridge = update.bridge,
          .is_bridge = update.is_bridge,
          .hold = update.hold};
}

}  // namespace edgestate::live
