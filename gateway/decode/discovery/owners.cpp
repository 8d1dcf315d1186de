#include "gateway/decode/discovery/owners.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "gateway/decode/custom.hpp"
#include "gateway/templates/template.hpp"

namespace edgestate::decode::discovery {
namespace {

/// The trial message's reading, by which its field is known.
constexpr std::int64_t trial_value = 7'654'321;
/// Keys without which one preset or another ignores an object.
constexpr std::string_view trial_envelope =
    R"({"method":"NotifyStatus","params":{"x":1},"POWER":1,"StatusSNS":{"x":1},)"
    R"("StatusSTS":{"x":1},"value":1)";

std::optional<std::vector<std::string>> keys_picked_by(const Input& input) {
  if (input.template_text.empty()) {
    return std::vector<std::string>{};
  }
  try {
    const templates::Template program(input.template_text);
    if (const auto keys = program.picked_keys()) {
      return std::vector<std::string>(keys->begin(), keys->end());
    }
  } catch (const templates::Unsupported&) {
    // It picks nothing that is known, and its owner does not need it.
  }
  return std::nullopt;
}

std::string trial_object(const std::vector<std::string>& keys) {
  std::string json(trial_envelope);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    json += i == 0 ? ',' : '{';
    append_json_string(json, keys[i]);
    json += ':';
  }
  if (!keys.empty()) {
    json += std::to_string(trial_value) + std::string(keys.size() - 1, '}');
  }
  return json + '}';
}

/// Whether the source reads the route's messages as state, though no trial message may suit it.
bool reads_any_payload(const PlannedSource& source, const Route& route) {
  if (source.preset == nullptr) {
    return route.role == state_filter;
  }
  return is_one_of(source.preset->name, "chirpstack", "ttn", "senml", "sparkplug") ||
         (source.preset->name == "rtl_433" && route.filter.ends_with("/events"));
}

/// ESPHome's own entities go by `<node>/status`, if they have availability at all.
bool has_other_availability(const Entity& entity, std::string_view first_level) {
  const std::string status = std::string(first_level) + "/status";
  bool has_any = false;
  for (const Input& input : entity.inputs) {
    if (input.form == Form::availability && input.topic == status) {
      return false;
    }
    has_any = has_any || input.form == Form::availability;
  }
  return has_any;
}

}  // namespace

/// Decoders whose observations are noted and go nowhere.
class Owners::Trial : private Effects {
 public:
  std::optional<Claim> run(const PlannedSource& source, const Route& route, Levels levels,
                           std::string_view payload) {
    std::unique_ptr<Decoder>& decoder = decoders_[route.source];
    if (decoder == nullptr) {
      decoder = make_source_decoder(source);
    }
    claim_.reset();
    decoding_.begin({.topic = text_of(levels), .payload = payload},
                    routing_of(source, route, everything_, levels));
    try {
      decoder->decode(decoding_);
    } catch (const Rejection&) {
      claim_.reset();
    }
    decoding_.end();
    return claim_;
  }

 private:
  Receipt observe(const Observation& observation, BootTime /*at*/) override {
    for (const FieldChange& change : observation.fields) {
      if (change.value == Value{trial_value}) {
        claim_ = {std::string(observation.device), std::string(change.name)};
      } else if (change.value && !claim_) {
        claim_ = {std::string(observation.device)};
      }
    }
    return {};
  }

  Outcome rename(std::string_view /*from*/, std::string_view /*to*/, BootTime /*at*/) override {
    return Outcome::applied;
  }
  void publish(Publication /*publication*/) override {}
  void notice_retained_command(std::string_view /*id*/) override {}

  Store store_{{}, BootTime{}, /*seed=*/1};
  ClockState clock_;
  Environment environment_{.store = store_, .clock = clock_, .effects = *this};
  Decoding decoding_{environment_};
  /// A device that the user has left out of its source must not come back through discovery.
  SourceConfig no_lists_;
  Selection everything_{no_lists_};
  std::map<std::size_t, std::unique_ptr<Decoder>> decoders_;
  std::optional<Claim> claim_;
};

Owners::Owners(const SourcePlan& plan, const FilterTree& filters)
    : plan_(plan), filters_(filters) {}

Owners::~Owners() = default;

Ownership Owners::ownership_of(const Entities& entities) {
  Ownership ownership;
  for (const Entity& entity : entities) {
    for (const Input& input : entity.inputs) {
      if (input.form >= Form::attributes) {
        continue;
      }
      const std::vector<std::string_view> levels = split_levels(input.topic);
      const bool has_wildcard = input.topic.find('+') != std::string::npos;
      const std::optional<std::size_t> match =
          has_wildcard ? std::nullopt : filters_.first_match(levels);
      if (!match && !has_wildcard) {
        continue;
      }
      const Keys keys = keys_picked_by(input);
      std::optional<Claim> claim = claim_by_layout(levels, keys);
      if (!claim && match) {
        const Route& route = plan_.routes[*match];
        if (is_esphome_at_root(plan_, route) && has_other_availability(entity, levels[0])) {
          if (const auto mistaken = claim_by_trial(route, levels, Keys(std::in_place))) {
            ownership.look_alikes.emplace(input.topic, *mistaken);
          }
          continue;
        }
        claim = claim_by_trial(route, levels, keys);
      }
      if (!claim) {
        continue;
      }
      Description& description = ownership.owners[claim->device];
      if (!claim->field.empty() && !input.unit.empty()) {
        description.units.emplace(claim->field, input.unit);
      }
      if (!claim->field.empty() && entity.is_battery) {
        description.batteries.insert(claim->field);
      }
    }
  }
  return ownership;
}

/// For topics that belong to a preset's device although the preset does not read them as such.
std::optional<Claim> Owners::claim_by_layout(Levels levels, const Keys& keys) const {
  const std::string_view topic = text_of(levels);
  const bool has_wildcard = topic.find('+') != topic.npos;
  const std::string path = keys ? fmt::to_string(fmt::join(*keys, ".")) : "";
  for (const PlannedSource& source : plan_.sources) {
    const std::string_view preset = source.config.preset;
    const bool is_under_base = !has_wildcard && topic.starts_with(source.base);
    const Levels rest = levels.subspan(is_under_base ? std::ranges::count(source.base, '/') : 0);
    const auto id_of = [&source](std::string_view name) {
      return source.id_prefix + '/' + std::string(name);
    };
    if (preset == "zigbee2mqtt" && is_under_base) {
      return Claim{id_of(text_of(rest)), path};
    }
    if (preset == "rtl_433" && is_under_base && rest.size() > 3 && rest[1] == "devices") {
      const bool is_whole = keys && keys->empty();
      return Claim{id_of(text_of(rest.subspan(2, rest.size() - 3))),
                   std::string(is_whole ? rest.back() : "")};
    }
    const bool is_any_gateway = topic.starts_with("+/+/") && levels.size() == 4;
    const bool is_one_gateway = is_under_base && rest.size() == 3;
    if (preset == "openmqttgateway" && (is_any_gateway || is_one_gateway) &&
        levels[levels.size() - 2] == "BTtoMQTT" && is_hex(levels.back())) {
      std::string address(levels.back());
      std::ranges::transform(address, address.begin(), to_upper);
      return Claim{id_of(address), path};
    }
  }
  return std::nullopt;
}

std::optional<Claim> Owners::claim_by_trial(const Route& route, Levels levels, const Keys& keys) {
  const PlannedSource& source = plan_.sources[route.source];
  if (route.chatter || route.is_bridge || levels.size() <= route.base_levels ||
      source.config.preset == "discovery") {
    return std::nullopt;
  }
  if (trial_ == nullptr) {
    trial_ = std::make_unique<Trial>();
  }
  const bool picks_key = keys && !keys->empty();
  std::optional<Claim> claim;
  if (picks_key) {
    claim = trial_->run(source, route, levels, trial_object(*keys));
  }
  if (!claim) {
    claim = trial_->run(source, route, levels, std::to_string(trial_value));
    if (claim && (picks_key || !keys)) {
      claim->field.clear();
    }
  }
  if (!claim) {
    claim = trial_->run(source, route, levels, trial_object({}));
  }
  return claim || !reads_any_payload(source, route) ? claim : Claim{};
}

}  // namespace edgestate::decode::discovery
