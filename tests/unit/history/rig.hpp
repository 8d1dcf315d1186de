#pragma once

#include <doctest/doctest.h>

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gateway/history/history.hpp"
#include "gateway/units/units.hpp"
#include "storage/snapshot/memory_persistence.hpp"

namespace edgestate::test {

using namespace std::chrono_literals;
using Lines = std::vector<std::string>;

inline constexpr WallTime noon = std::chrono::sys_days{std::chrono::year{2026} / 3 / 1} + 12h;
inline constexpr Duration year = std::chrono::days{365};

/// A gateway in simulated time, which starts at `noon`. Devices of the group "t" have a TTL of 5
/// minutes, those of "long" one of 40 minutes, and those of "w" are fresh while online.
class Rig {
 public:
  explicit Rig(HistoryOptions given = {}, WallTime date = noon, bool synchronised = true)
      : options(given) {
    boot(date, synchronised);
  }

  /// With an empty store.
  void boot(WallTime date, bool synchronised) {
    now = BootTime{20s};
    clock = {.boot_id = clock.boot_id + "b",
             .wall_offset = date.time_since_epoch() - now.time_since_epoch(),
             .synchronised = synchronised};
    const auto group = [](const char* name, Ttl ttl) {
      return GroupRule{.name = name, .options = {.ttl = ttl, .keep_stale = year}};
    };
    store.emplace(StoreSettings{.groups = {group("t", Ttl{5min}), group("long", Ttl{40min}),
                                           group("w", Ttl::while_online())}},
                  now, 1);
    start();
  }

  void start(bool with_broker = true) {
    store->set_broker_connected(false, now);
    history.emplace(*store, clock, disk, options, last_run, now, 1);
    store->set_broker_connected(with_broker, now);
    work();
  }

  void stop() {
    history->finish(now);
    history.reset();
    store->set_broker_connected(false, now);
  }

  void work() {
    while (store->maintain(now) || history->step(now)) {
    }
  }

  /// Stops only when something is due, as a replay does.
  void wait(Duration length) {
    const BootTime end = now + length;
    while (now < end) {
      now = std::clamp(std::min(store->next_due(), history->next_due()), now + 1ms, end);
      work();
    }
  }

  void set_date(WallTime date) {
    clock.wall_offset = date.time_since_epoch() - now.time_since_epoch();
    work();
  }

  void set_broker(bool connected) {
    store->set_broker_connected(connected, now);
    work();
  }

  void observe(const Observation& observation) {
    REQUIRE(store->observe(observation, now).outcome == Outcome::applied);
    work();
  }

  void send(std::string_view id, Value value, std::optional<Duration> age = std::nullopt) {
    const FieldChange field{
        .name = "n",
        .value = value,
        .measured = age ? std::optional(Moment::known(now - *age)) : std::nullopt};
    observe({.device = id, .fields = {&field, 1}});
  }

  void say(std::string_view id, Evidence evidence) {
    observe({.device = id, .evidence = evidence, .creates = true});
  }

  /// "5m" for five minutes after `origin`.
  std::string label(WallTime at) const {
    return at < origin ? "-" + format_duration(origin - at) : format_duration(at - origin);
  }

  history::OutagePage page(history::OutageFilter filter) {
    history::OutagePage found;
    history->list_outages(std::move(filter),
                          [&](history::OutagePage got) { found = std::move(got); });
    disk.settle();
    return found;
  }

  /// Each as "t/a silent 0s..7m".
  Lines outages(history::OutageFilter filter = {}) {
    Lines lines;
    for (const history::Outage& outage : page(std::move(filter)).outages) {
      const bool of_device = outage.kind == history::OutageKind::device;
      std::string line = outage.device.empty() ? "" : outage.device + " ";
      line += of_device ? outage.status : std::string(name_of(outage.kind));
      line += " " + label(outage.from) + ".." + (outage.to ? label(*outage.to) : "");
      lines.push_back(outage.removed.empty() ? line : line + " " + outage.removed);
    }
    return lines;
  }

  /// As "10m of 1h in 2".
  std::string uptime(std::string_view id, Duration window = year) {
    std::optional<history::Uptime> found;
    const WallTime date = clock.to_wall(now);
    history->read_downtimes({date - window, date}, [&](const auto& downtimes, const auto&) {
      found = history->uptime_of(store->find(id, now).value(), *downtimes);
    });
    disk.settle();
    if (!found) {
      return "none";
    }
    return format_duration(found->down) + " of " + format_duration(found->seen) + " in " +
           std::to_string(found->outages);
  }

  /// Each as "15m 1 2 3".
  Lines buckets(const std::string& id) {
    Lines lines;
    const WallTime date = clock.to_wall(now);
    history->read_buckets({id, "n", date - year, date}, now, [&](const history::BucketList& list) {
      for (const auto& [start, bucket] : list.buckets) {
        std::string line = label(start);
        for (const double number : {bucket.min, bucket.mean, bucket.max}) {
          line += ' ';
          append_json(line, history::plain_number(number));
        }
        lines.push_back(line);
      }
    });
    disk.settle();
    return lines;
  }

  history::RecentPoints::Chart chart(std::string_view id) {
    return history->recent().ask(store->find(id, now).value(), "n");
  }

  Lines gaps(std::string_view id) {
    Lines lines;
    for (const auto& [from, to] : chart(id).gaps) {
      lines.push_back(label(clock.to_wall(from)) + ".." + (to ? label(clock.to_wall(*to)) : ""));
    }
    return lines;
  }

  HistoryOptions options;
  WallTime origin = noon;
  BootTime now;
  ClockState clock;
  std::optional<LastRun> last_run;
  MemoryPersistence disk;
  std::optional<Store> store;
  std::optional<History> history;
};

}  // namespace edgestate::test

template <>
struct doctest::StringMaker<edgestate::test::Lines> {
  static String convert(const edgestate::test::Lines& lines) {
    std::string text;
    for (const std::string& line : lines) {
      text += "[" + line + "]";
    }
    return text.c_str();
  }
};
