#include "gateway/decode/decoding.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "gateway/decode/source_bridge.hpp"
#include "gateway/decode/timestamp.hpp"

namespace edgestate::decode {
namespace {

constexpr WallTime earliest_trusted = std::chrono::sys_days{std::chrono::year{2020} / 1 / 1};
constexpr Duration most_ahead = std::chrono::minutes{1};
constexpr std::string_view not_availability = "the payload is not one of the availability words";

}  // namespace

void Decoding::begin(const Message& message, const Routing& routing) {
  routing_ = routing;
  replayed_ = message.replayed;
  arrived_ = message.arrived;
  waited_ = message.waited;
  distrusted_time_ = false;
  late_readings_ = 0;
  payload_.reset(message);
  id_.clear();
  id_ += routing.source;
}

void Decoding::begin_another(const Message& message) {
  fields_.reset();
  begin(message, routing_);
}

void Decoding::begin_part() {
  fields_.reset();
  id_ = routing_.source;
}

void Decoding::end() {
  description_.reset();
  fields_.reset();
  payload_.shrink();
}

void Decoding::extend_id(std::string_view segment, char (*fold)(char)) {
  if (!id_.empty()) {
    id_ += '/';
  }
  if (id_.size() + segment.size() > limits::name_bytes) {
    throw Rejection(Outcome::bad_id);
  }
  id_ += segment;
  if (fold != nullptr) {
    const auto start = id_.end() - static_cast<std::ptrdiff_t>(segment.size());
    std::transform(start, id_.end(), start, fold);
  }
}

std::string_view Decoding::id_of(std::string_view name) {
  return fields_.keep({routing_.source, "/", name});
}

std::string_view Decoding::bridge_id(std::string_view name) {
  return fields_.keep({routing_.source, "//", name});
}

std::optional<DeviceView> Decoding::find(std::string_view id) const {
  return environment_.find(id, arrived_);
}

std::string Decoding::note_of(std::string_view id, std::string_view key) const {
  return environment_.note_of(id, key, arrived_);
}

std::vector<std::string> Decoding::ids_under(std::string_view parent) const {
  return environment_.ids_from(std::string(parent) + '/', arrived_);
}

Description& Decoding::description() {
  if (!description_) {
    description_ = Description::unpack(note_of(id_, Description::own_note));
  }
  return *description_;
}

std::string_view Decoding::field_name(Levels levels) {
  if (levels.size() == 1) {
    return levels.front();
  }
  scratch_ = text_of(levels);
  std::ranges::replace(scratch_, '/', '.');
  return fields_.keep(scratch_);
}

void Decoding::add_payload(std::string_view field, bool damaged_objects_are_text) {
  if (payload_.empty()) {
    fields_.set(field, std::nullopt);
    return;
  }
  const Json json = damaged_objects_are_text ? payload_.json() : payload_.json_unless_damaged();
  fields_.add_bare(field, json, payload_.bytes());
}

std::nullopt_t Decoding::distrust() {
  distrusted_time_ = true;
  return std::nullopt;
}

std::optional<Moment> Decoding::trust(WallTime at) {
  if (at < earliest_trusted) {
    return distrust();
  }
  if (replayed_ && environment_.awaiting_clock) {
    return Moment::dated(at);
  }
  return trust_offset(environment_.clock.to_boot(at) - arrived_);
}

std::optional<Moment> Decoding::trust_offset(Duration offset) {
  if (offset > most_ahead || offset < -forever) {
    return distrust();
  }
  return Moment::known(arrived_ + std::min(offset, Duration::zero()));
}

std::optional<Moment> Decoding::trust(Json time) {
  if (!time || time.is_null()) {
    return std::nullopt;
  }
  std::optional<double> count = time.number();
  if (const std::optional<std::string_view> text = time.text()) {
    if (const std::optional<WallTime> at = parse_date_time(*text)) {
      return trust(*at);
    }
    count = parse_unix_number(*text);
  }
  return count ? trust(from_unix_any_unit(*count)) : distrust();
}

std::optional<Moment> Decoding::trust_date_time(Json time) {
  const std::optional<WallTime> at = parse_date_time(time.text().value_or(""));
  return at ? trust(*at) : std::nullopt;
}

Verdict Decoding::submit(Observation observation) {
  if (!takes_device()) {
    return ignored("include_devices or exclude_devices leaves this device out");
  }
  routing_.selection->narrow(fields_);
  if (observation.evidence == Evidence::report && routing_.selection->is_relayed()) {
    observation.evidence = Evidence::relayed_report;
  }
  observation.device = id_;
  observation.fields = fields_.changes();
  observation.marks = fields_.marks();
  std::vector<NoteChange> notes;
  if (const std::optional<Description> changed = std::exchange(description_, std::nullopt)) {
    const std::string_view packed = fields_.keep(changed->pack());
    notes.assign(observation.notes.begin(), observation.notes.end());
    notes.push_back({Description::own_note, packed.empty() ? std::nullopt : std::optional(packed),
                     /*durable=*/true});
    observation.notes = notes;
  }
  return apply(observation);
}

Verdict Decoding::submit_availability(Evidence word, Observation observation) {
  if (word == Evidence::none) {
    return ignored(not_availability);
  }
  observation.evidence = word;
  return submit(observation);
}

Verdict Decoding::submit_hub_availability(Evidence word, Observation observation) {
  if (!takes_device() && word != Evidence::none) {
    apply({.device = id_, .evidence = word});
  }
  return submit_availability(word, observation);
}

Verdict Decoding::submit_value(std::string_view field) {
  add_payload(field);
  return submit({.evidence = payload_.empty() ? Evidence::none : Evidence::report});
}

Verdict Decoding::submit_bridge_availability(std::string_view bridge, Evidence word) {
  if (word == Evidence::none) {
    return ignored(not_availability);
  }
  return apply({.device = bridge, .evidence = word, .is_bridge = true});
}

Verdict Decoding::submit_through(std::string_view bridge, Observation observation) {
  const std::optional<DeviceView> known = replayed_ ? std::nullopt : find(bridge);
  const bool comes_back = known && known->facts().offline != OfflineMark::none;
  observation.bridge = bridge;
  const Verdict verdict = submit(observation);
  if (verdict.applied() && comes_back) {
    submit_bridge_availability(bridge, Evidence::online);
  }
  return verdict;
}

Verdict Decoding::apply(Observation observation) {
  observation.replayed = observation.replayed || replayed_;
  const Receipt receipt = environment_.effects.observe(observation, arrived_ - waited_);
  late_readings_ += receipt.late_readings;
  if (!routing_.bridge.empty() && receipt.outcome == Outcome::applied) {
    put_behind_source_bridge(*this, observation.device);
  }
  return verdict_of(receipt.outcome);
}

}  // namespace edgestate::decode
