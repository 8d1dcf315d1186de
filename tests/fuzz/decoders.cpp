// An input is a run of messages, so that births, datatypes and bridges come into play. Each is a
// letter (R for a replay, W to wait an hour first), a topic, a line feed, a payload and "\x1e\x1e".

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "fuzzer.hpp"
#include "gateway/core/text.hpp"
#include "gateway/decode/router.hpp"
#include "gateway/decode/sources.hpp"

namespace edgestate {
namespace {

/// Every preset, and each kind of custom source.
SourcesConfig all_sources() {
  return {.sources = {{.preset = "sparkplug", .request_state = true},
                      {.name = "barn", .topic = "farm/{device}/+/{device}/data"},
                      {.name = "esp",
                       .topic = "gh/{device}/{field}",
                       .availability_topic = "gh/{device}/lwt",
                       .command_topic = "gh/{device}/set",
                       .no_reading = {"-127"},
                       .exclude = {"deb*"}},
                      {.name = "plc",
                       .topic = "plc/out",
                       .device_key = "meta.id",
                       .time_key = "time",
                       .root = "values"},
                      {.name = "bus",
                       .topic = "bus/{device}/{device}/{field}/#",
                       .availability_topic = "bus/{device}/status",
                       .bridge_topic = "links/cabin"},
                      {.name = "car",
                       .topic = "car/{field}/#",
                       .availability_topic = "car/lwt",
                       .device = "car",
                       .relayed = true},
                      {.name = "hub", .topic = "hub/batch", .device_key = "id"},
                      {.name = "mb", .topic = "modbus/{device}", .items = ItemsLayout{"tags"}}}};
}

class StoreEffects : public decode::Effects {
 public:
  explicit StoreEffects(Store& store) : store_(store) {}

  Receipt observe(const Observation& observation, BootTime at) override {
    return store_.observe(observation, at);
  }
  Outcome rename(std::string_view from, std::string_view to, BootTime at) override {
    return store_.rename(from, to, at);
  }
  void publish(Publication sent) override { require(!sent.retain, "no request is retained"); }
  void notice_retained_command(std::string_view /*id*/) override {}

 private:
  Store& store_;
};

/// Whether the states differ at most in readings that have turned stale.
bool has_only_aged(std::string_view before, std::string_view after) {
  return std::ranges::equal(
      before, after, [](char was, char is) { return was == is || (was == '=' && is == '~'); });
}

/// All that a user can see of the store.
std::string visible_state(const Store& store, BootTime now) {
  std::string text;
  store.scan("", now, Scope::listed, [&](const DeviceView& device) {
    text.append(device.id()).append(" ").append(name_of(device.presence().status));
    device.for_each_reading([&](const Reading& reading) {
      const auto* real = std::get_if<double>(&reading.value);
      require(real == nullptr || std::isfinite(*real), "a float is finite");
      const Moment measured = reading.stamp.measured;
      require(!measured.is_known() || measured.boot_time() <= now, "no reading is from the future");
      text.append(" ").append(reading.name).append(reading.fresh ? "=" : "~");
      append_json(text, reading.value);
    });
    text += '\n';
    return true;
  });
  require(is_valid_utf8(text), "ids, names and values are UTF-8");
  return text;
}

void run_messages(std::string_view input) {
  using namespace std::chrono_literals;
  static const SourcesConfig sources = all_sources();
  static const StoreSettings settings{.max_memory = limits::least_memory,
                                      .source_defaults = source_defaults(sources)};
  BootTime now{1h};
  const ClockState clock{.wall_offset = 1'772'359'200s - now.time_since_epoch()};
  Store store(settings, now, /*seed=*/1);
  StoreEffects effects(store);
  const decode::Environment environment{.store = store, .clock = clock, .effects = effects};
  decode::Router router(sources, environment);

  std::string state;
  while (!input.empty()) {
    std::string_view text = take_until(input, "\x1e\x1e");
    const std::string_view head = take_until(text, "\n");
    if (head.starts_with('W')) {
      now += 1h;
      while (store.maintain(now)) {
      }
      router.step(now);
      state = visible_state(store, now);
    }
    // Copies of the exact size, so that the sanitizer sees any read past their ends.
    const std::vector<char> topic(head.begin() + (head.empty() ? 0 : 1), head.end());
    const std::vector<char> payload(text.begin(), text.end());
    const decode::Routed routed = router.take({.topic = {topic.data(), topic.size()},
                                               .payload = {payload.data(), payload.size()},
                                               .replayed = head.starts_with('R'),
                                               .arrived = now});
    std::string after = visible_state(store, now);
    if (!routed.verdict.applied()) {
      require(!routed.verdict.cause.empty(), "a message that is not applied has a cause");
      // In an array of messages, a rejected one does not hold up the others.
      const bool is_batch =
          routed.verdict.rejected() && (routed.source == "hub" || routed.source == "plc");
      // Nor does one entity of a discovery config, or one of the devices that read a message.
      const bool is_partial = routed.verdict.rejected() && routed.source == "discovery";
      // A Sparkplug message that is lost leaves a gap.
      const bool is_gap = routed.source == "sparkplug" && has_only_aged(state, after);
      require(is_batch || is_partial || is_gap || after == state,
              "a message that is not applied changes nothing");
    }
    state = std::move(after);
  }
  store.verify();
}

}  // namespace
}  // namespace edgestate

void fuzz(std::string_view input) {
  edgestate::run_messages(input);
}
