#include "storage/live/presence/transitions.hpp"

namespace edgestate::live {
namespace {

/// When the message shows the device to have been alive, if it does.
std::optional<Moment> sign_of_life(const PresenceRecord& record, const Proof& proof,
                                   const Arrival& arrival) {
  const bool is_news =
      record.contact == Contact::first_known || record.offline != OfflineMark::none;
  if (proof.alive == Proof::Alive::no || (proof.alive == Proof::Alive::if_news && !is_news)) {
    return std::nullopt;
  }
  if (arrival.heard_at) {
    return arrival.heard_at;
  }
  if (arrival.replayed) {
    return arrival.measured;
  }
  // A message that waited at the broker is backdated by an estimate, so a later payload time wins.
  const Moment arrived = Moment::known(arrival.at);
  const bool has_later_time = arrival.measured && arrival.measured->is_known() &&
                              arrival.measured->boot_time() > arrival.at;
  return has_later_time ? arrival.measured : arrived;
}

void hear(PresenceRecord& record, Moment at, bool replayed, const Circumstances& circumstances) {
  const Conditions& conditions = circumstances.conditions;
  if (record.contact == Contact::heard) {
    const Moment last = conditions.resolve(record.contact_at());
    if (!conditions.is_earlier(last, at)) {
      return;
    }
    if (last.is_known() && at.is_known()) {
      const bool bridge_was_down =
          record.bridge != no_text &&
          (circumstances.bridge.down_since ||
           circumstances.bridge.outer_outage.ended > last.boot_time() ||
           conditions.bridge_outages.of(record.bridge).ended > last.boot_time());
      const bool was_away =
          record.offline != OfflineMark::none && !circumstances.policy.ignore_offline;
      if (record.had_gap || replayed || bridge_was_down || was_away) {
        record.rhythm.skip(last.boot_time(), at.boot_time());
      } else {
        record.rhythm.learn(last.boot_time(), at.boot_time());
      }
    }
  }
  record.set_contact(Contact::heard, at);
  // Reports may have been missed since a retained message, so the next gap must not be learned.
  record.had_gap = replayed;
}

void take_word(PresenceRecord& record, const Proof& proof, const Arrival& arrival) {
  switch (proof.word) {
    case Proof::Word::online:
    case Proof::Word::asleep:
      record.offline = OfflineMark::none;
      record.asleep = proof.word == Proof::Word::asleep;
      if (proof.alive == Proof::Alive::if_news && record.contact == Contact::first_known) {
        record.set_contact(Contact::presumed, Moment::known(arrival.at));
      }
      break;
    case Proof::Word::offline:
      record.offline = OfflineMark::announced;
      record.asleep = false;
      break;
    case Proof::Word::offline_with_bridge:
      if (record.offline == OfflineMark::none) {
        record.offline = OfflineMark::with_bridge;
      }
      break;
    case Proof::Word::forget:
      record.offline = OfflineMark::none;
      record.seen_online = SeenOnline::no;
      record.at_fault = false;
      if (record.contact == Contact::presumed) {
        record.contact = Contact::first_known;
        record.announced = Status::silent;
        record.set_since(Status::silent, record.contact_at());
      }
      break;
    case Proof::Word::none:
      if (proof.reading_ends_offline && arrival.carries_reading && !arrival.replayed) {
        record.offline = OfflineMark::none;
      }
      break;
  }
}

}  // namespace

void take_evidence(PresenceRecord& record, const Proof& proof, const Arrival& arrival,
                   const Circumstances& circumstances) {
  record.had_gap = record.had_gap || proof.gap;
  const std::optional<Moment> heard = sign_of_life(record, proof, arrival);
  if (heard) {
    hear(record, *heard, arrival.replayed, circumstances);
  }
  take_word(record, proof, arrival);

  if (record.offline != OfflineMark::none && !circumstances.policy.ignore_offline) {
    return;
  }
  const bool says_online = proof.word == Proof::Word::online;
  if (!arrival.replayed && (says_online || heard)) {
    record.seen_online = SeenOnline::live;
  } else if (says_online && record.seen_online == SeenOnline::no) {
    record.seen_online = SeenOnline::replayed;
  }
}

void take_outage(PresenceRecord& record, const Conditions& conditions) {
  record.connection = conditions.connection;
  record.seen_online = SeenOnline::no;
  record.had_gap = true;
}

News conclude(PresenceRecord& record, const Assessment& assessment, BootTime now,
              std::optional<Moment> cause) {
  const Presence presence = assessment.presence();
  const Status status = presence.status;
  if (status == Status::online && record.counted == status && record.announced == status &&
      record.since_status == status) {
    return {};
  }
  // The assessment reads the record, so it is asked before that changes.
  const bool excused = now < assessment.excused_until();
  const bool at_fault = assessment.at_fault();
  const bool problem = assessment.problem();
  const bool by_message =
      cause && (status == Status::online || record.offline != OfflineMark::none);
  const Moment since = by_message ? *cause : assessment.since();

  const News news{.status = status != record.announced && !excused && !record.placeholder,
                  .problem = problem != record.problem};
  const bool begins = status != record.since_status && (status != Status::silent || !excused);
  if (begins) {
    // A `while_online` device may rarely report, so its time online counts towards `spans_a_day`.
    if (record.since_status == Status::online && assessment.timeout().is_while_online() &&
        record.since_kind != Moment::Kind::dated) {
      record.rhythm.skip(record.since().boot_time(), now);
    }
    record.set_since(status, since);
  }
  // A placeholder's change of status is not worth a write to the SD card, unless it is expected.
  if (!record.placeholder || record.expected) {
    record.dirty = record.dirty || begins || news.status || at_fault != record.at_fault;
  }
  record.counted = status;
  record.announced = excused ? record.announced : status;
  record.at_fault = at_fault && (!record.placeholder || record.expected);
  record.problem = problem;
  return news;
}

}  // namespace edgestate::live
