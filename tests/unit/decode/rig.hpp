#pragma once

#include <doctest/doctest.h>

#include <chrono>
#include <map>
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/config/load.hpp"
#include "gateway/ingest/ingest.hpp"
#include "storage/snapshot/row_decoder.hpp"
#include "storage/snapshot/row_encoder.hpp"

namespace edgestate::test {

using namespace std::chrono_literals;
using namespace std::string_literals;

/// 2026-03-01T10:00:00Z, when every rig starts.
inline constexpr std::int64_t start_seconds = 1'772'359'200;

/// A store behind its sources, with a clock that moves only when told. It answers in short texts,
/// so that a test reads like a transcript.
class Rig : private ChangeListener {
 public:
  explicit Rig(std::string_view toml = "")
      : config(parse_config(toml, "test.toml")),
        store(config.store, now, /*seed=*/1),
        ingest(store, config.sources, clock, publisher()) {
    store.add_listener(*this);
  }

  /// Starts again with only what a snapshot's rows keep, after being away for this long.
  void restart(Duration away = 1s) {
    std::vector<snapshot::Row> rows;
    snapshot::RowEncoder encoder;
    store.scan("", now, Scope::stored, [&](const DeviceView& saved) {
      rows.push_back(encoder.encode(saved));
      return true;
    });
    now += away;
    std::destroy_at(&ingest);
    std::destroy_at(&store);
    std::construct_at(&store, config.store, now, /*seed=*/1);
    std::construct_at(&ingest, store, config.sources, clock, publisher());
    store.set_broker_connected(false, now);
    snapshot::RowDecoder decoder;
    snapshot::LoggedDevice saved;
    for (snapshot::Row& row : rows) {
      row.names = row.names.empty() ? "[]" : row.names;
      REQUIRE(decoder.decode(row, saved));
      REQUIRE(store.restore(
                  {saved.id, saved.facts, saved.readings, saved.notes, 1, saved.reading_facts},
                  now) == Outcome::applied);
    }
    store.add_listener(*this);
    store.set_broker_connected(true, now);
  }

  void lose_broker(Duration length = 1s) {
    store.set_broker_connected(false, now);
    wait(length);
    store.set_broker_connected(true, now);
  }

  /// "applied", "ignored", "unclaimed" or "rejected".
  std::string send(std::string_view topic, std::string_view payload) {
    return take({.topic = topic, .payload = payload, .arrived = now});
  }

  std::string replay(std::string_view topic, std::string_view payload) {
    return take({.topic = topic, .payload = payload, .replayed = true, .arrived = now});
  }

  void wait(Duration length) {
    now += length;
    while (store.maintain(now)) {
    }
  }

  /// Separated by commas.
  std::string ids(Scope scope = Scope::listed) const {
    std::string text;
    store.scan("", now, scope, [&text](const DeviceView& device) {
      text += (text.empty() ? "" : ",") + std::string(device.id());
      return true;
    });
    return text;
  }

  /// Such as `a=1 b~"on"`, in order of name, where ~ marks a stale reading.
  std::string readings(std::string_view id) const {
    std::map<std::string, std::string> sorted;
    device(id).for_each_reading([&sorted](const Reading& reading) {
      std::string& text = sorted[std::string(reading.name)];
      text = reading.fresh ? "=" : "~";
      append_json(text, reading.value);
    });
    std::string text;
    for (const auto& [name, value] : sorted) {
      text.append(text.empty() ? "" : " ").append(name).append(value);
    }
    return text;
  }

  /// In milliseconds; -1 if it is unknown.
  std::int64_t age(std::string_view id, std::string_view field) const {
    std::optional<std::int64_t> found;
    device(id).for_each_reading([&](const Reading& reading) {
      if (const Moment measured = reading.stamp.measured; reading.name == field) {
        found = measured.is_known() ? (now - measured.boot_time()).count() : -1;
      }
    });
    return found.value();
  }

  /// Such as "online" or "offline bridge".
  std::string status(std::string_view id) const {
    const Presence presence = device(id).presence();
    const std::string reason(name_of(presence.reason));
    return std::string(name_of(presence.status)) + (reason.empty() ? "" : " " + reason);
  }

  /// The changes of status since the last call, separated by commas.
  std::string events() {
    wait(0s);
    return std::exchange(events_, "");
  }

  DeviceView device(std::string_view id) const {
    const std::optional<DeviceView> found = store.find(id, now);
    if (!found) {
      throw std::runtime_error("there is no device " + std::string(id) + ", only: " + ids());
    }
    return *found;
  }

  std::string advice(std::string_view source) const {
    for (const SourceStats& stats : ingest.stats().sources) {
      if (stats.name == source) {
        return stats.advice;
      }
    }
    throw std::runtime_error("there is no source " + std::string(source));
  }

  BootTime now{1000h};
  ClockState clock{.wall_offset = std::chrono::seconds{start_seconds} - now.time_since_epoch()};
  Config config;
  Store store;
  Ingest ingest;
  std::vector<Publication> published;
  decode::Routed last;

 private:
  std::function<void(Publication)> publisher() {
    return [this](Publication publication) {
      published.push_back(std::move(publication));
    };
  }

  std::string take(const Message& message) {
    last = ingest.take(message);
    if (last.verdict.kind == Verdict::Kind::unclaimed) {
      return "unclaimed";
    }
    return last.verdict.applied() ? "applied" : last.verdict.rejected() ? "rejected" : "ignored";
  }

  void record(std::string_view who, std::string_view what) {
    events_.append(events_.empty() ? "" : ",").append(who).append(" ").append(what);
  }

  void on_status(const DeviceView& changed) override {
    record(changed.id(), name_of(changed.presence().status));
  }

  void on_bridge(std::string_view bridge, bool online, BootTime /*now*/) override {
    record(bridge, online ? "up" : "down");
  }

  std::string events_;
};

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

}  // namespace edgestate::test
