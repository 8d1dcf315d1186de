#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "gateway/cli/commands.hpp"
#include "gateway/cli/config_flags.hpp"
#include "gateway/cli/known_configs.hpp"
#include "gateway/core/text.hpp"
#include "gateway/ingest/ingest.hpp"
#include "gateway/units/units.hpp"

namespace edgestate {
namespace explain {
namespace {

struct Request {
  ConfigFlags flags;
  std::string topic;
  std::string payload;
  bool retained = false;
  std::optional<std::string> discovery;
};

void print_line(std::string_view label, std::string_view text) {
  fmt::print("{:<9}{}\n", label, printable(text, 1024));
}

/// Stops one byte past the limit, which is enough to have the message rejected.
std::string read_standard_input() {
  std::string bytes(max_payload_bytes + 1, '\0');
  bytes.resize(std::fread(bytes.data(), 1, bytes.size(), stdin));
  return bytes;
}

std::string ttl_text(Ttl ttl) {
  return "ttl " + format_ttl(ttl);
}

std::string reading_text(const Reading& reading, BootTime now) {
  std::string value;
  append_json(value, reading.value);
  std::string age;
  if (!reading.stamp.measured.is_known()) {
    age = ", of unknown age";
  } else if (const Duration elapsed = now - reading.stamp.measured.boot_time();
             elapsed.count() > 0) {
    age =
        fmt::format(", {} old", format_duration(std::chrono::round<std::chrono::seconds>(elapsed)));
  }
  return fmt::format("{} = {}  ({}{}, {})", reading.name, printable(value, 200),
                     reading.fresh ? "fresh" : "stale", age, ttl_text(reading.ttl));
}

/// The parts of an observation that cannot be read back from the store, which starts empty.
struct Effect {
  explicit Effect(const Observation& observation)
      : device(observation.device),
        evidence(observation.evidence),
        is_bridge(observation.is_bridge),
        has_notes(!observation.notes.empty()) {
    for (const FieldChange& change : observation.fields) {
      if (!change.value) {
        deleted.emplace_back(change.name);
      }
    }
  }

  /// Empty if it says nothing of availability.
  std::string_view availability() const {
    if (evidence == Evidence::offline || evidence == Evidence::offline_with_bridge) {
      return "offline";
    }
    const bool is_online = evidence == Evidence::online || evidence == Evidence::relayed_online ||
                           evidence == Evidence::full_report || evidence == Evidence::asleep;
    return is_online ? "online" : "";
  }

  std::string device;
  Evidence evidence;
  bool is_bridge;
  bool has_notes;
  std::vector<std::string> deleted;
};

void print_device(const DeviceView& device) {
  const Presence presence = device.presence();
  const std::string_view reason = name_of(presence.reason);
  print_line("group", fmt::format("{}, {}", device.group(), ttl_text(device.ttl())));
  print_line("status", reason.empty() ? std::string(name_of(presence.status))
                                      : fmt::format("{} ({})", name_of(presence.status), reason));
  if (const std::string_view bridge = device.facts().bridge; !bridge.empty()) {
    print_line("bridge", bridge);
  }
  device.for_each_reading(
      [&](const Reading& reading) { print_line("field", reading_text(reading, device.now())); });
}

void print_effect(const Effect& effect, const Store& store, BootTime now) {
  const std::string_view word = effect.availability();
  if (effect.is_bridge) {
    print_line("bridge", fmt::format("{} is {}", effect.device, word));
    return;
  }
  print_line("device", effect.device);
  const std::optional<DeviceView> device = store.find(effect.device, now, Scope::stored);
  if (effect.evidence == Evidence::removal) {
    print_line("removes", "the device, since the payload is empty");
  } else if (device && !device->facts().placeholder) {
    print_device(*device);
  } else if (!word.empty()) {
    print_line("note",
               fmt::format("it is remembered as {}, but not listed until it has a field", word));
  } else if (effect.deleted.empty()) {
    print_line("note", effect.has_notes
                           ? "this is remembered, but the device is not listed until it has a field"
                           : "no field is stored, so a new device is not listed; nan, a value of "
                             "the wrong type, no_reading, "
                             "include, exclude and retained = \"ignore\" all leave fields out");
  }
  for (const std::string& field : effect.deleted) {
    print_line("deletes", fmt::format("{}, and any field under it", field));
  }
}

void print_trace(const EntityTrace& trace) {
  print_line("entity",
             fmt::format("{} of {}", trace.field.empty() ? "the availability" : trace.field,
                         trace.device));
  const std::string_view source =
      trace.template_text.empty() ? "the payload" : std::string_view(trace.template_text);
  print_line("", trace.failure.empty() ? fmt::format("{} gives \"{}\"", source, trace.output)
                                       : fmt::format("{} fails: {}", source, trace.failure));
}

/// Loads discovery configs from `--discovery`, or else from the snapshot. Returns why the snapshot
/// could not be read; empty if there was no such failure.
std::string learn_configs(const Request& request, const Config& config, Store& store,
                          Ingest& ingest, BootTime now) {
  if (request.discovery) {
    replay_configs(*request.discovery, ingest, now);
    return {};
  }
  try {
    if (std::filesystem::exists(config.snapshot.path)) {
      copy_saved_configs(config.snapshot.path, store, now);
    }
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return {};
}

std::string result_text(const Verdict& verdict) {
  if (verdict.applied()) {
    return "applied";
  }
  return fmt::format("{}: {}", verdict.rejected() ? "rejected" : "ignored", verdict.cause);
}

int explain_message(const Request& request) {
  if (request.topic.empty() || request.topic.find_first_of("+#") != std::string::npos) {
    throw UsageError("TOPIC is the topic of one message, so it cannot be empty or hold + or #");
  }
  const Config config = request.flags.load();
  // The log would only repeat a rejection.
  spdlog::set_level(spdlog::level::off);
  const std::string payload = request.payload == "-" ? read_standard_input() : request.payload;

  const SystemClock clock(config.clock_trusted);
  const BootTime now = boot_now();
  Store store(config.store, now, /*seed=*/1);
  std::vector<std::string> published;
  Ingest ingest(store, config.sources, clock.state(),
                [&](const Publication& publication) { published.push_back(publication.topic); });
  const std::string unread_configs = learn_configs(request, config, store, ingest, now);
  // A dummy message first, so that the devices that the configs list are added now, and not taken
  // for effects of the real message.
  ingest.take({.topic = "$", .arrived = now});
  std::vector<EntityTrace> traces;
  ingest.trace_entities(traces);
  std::optional<Effect> effect;
  ingest.observe([&](const Observation& observation) {
    // Bookkeeping (`Evidence::none`) must not replace the message's real observation.
    if (!effect || observation.evidence != Evidence::none) {
      effect.emplace(observation);
    }
  });
  const decode::Routed routed = ingest.take(
      {.topic = request.topic, .payload = payload, .replayed = request.retained, .arrived = now});

  print_line("source", routed.source.empty()
                           ? "none"
                           : fmt::format("{}, by the filter {}", routed.source, routed.filter));
  print_line("result", result_text(routed.verdict));
  if (routed.verdict.kind == Verdict::Kind::unclaimed) {
    print_line("note", "a [[source]] with a topic can take it, or a preset with a base_topic");
  }
  if (!routed.verdict.applied() && !unread_configs.empty()) {
    print_line("note", "the discovery configs in the snapshot are not known: " + unread_configs);
  }
  for (const EntityTrace& trace : traces) {
    print_trace(trace);
  }
  if (routed.verdict.applied() && effect) {
    print_effect(*effect, store, now);
  }
  if (routed.distrusted_time) {
    print_line(
        "note",
        "the payload's time is not used: it is missing or unreadable, has no zone, is before "
        "2020 or is over a minute ahead");
  }
  if (routed.late_readings > 0) {
    print_line("note", "a reading is dropped, as its time is further back than keep_stale");
  }
  for (const std::string& topic : published) {
    print_line("sends", fmt::format("a request to {}", topic));
  }
  for (const SourceStats& source : ingest.stats().sources) {
    if (!source.advice.empty()) {
      print_line("advice", source.advice);
    }
  }
  return 0;
}

}  // namespace
}  // namespace explain

void add_explain(Command& program) {
  Command command = program.subcommand("explain", "Say what a message would do, and why");
  auto request = std::make_shared<explain::Request>();
  request->flags.add_file(command);
  command.flag("--retained", request->retained, "As a retained message, replayed on subscribing");
  command
      .add("--discovery", request->discovery,
           "Discovery configs, as mosquitto_sub -v prints them, in place of the snapshot's")
      .shown_as("FILE");
  command.add("TOPIC", request->topic, "The message's topic").required();
  command.add("PAYLOAD", request->payload, "Its payload, or - to read that from standard input")
      .required();
  command.footer(
      "It needs no broker, and answers as a gateway that has heard nothing but\n"
      "discovery configs would.");
  command.action([request] { return explain::explain_message(*request); });
}

}  // namespace edgestate
