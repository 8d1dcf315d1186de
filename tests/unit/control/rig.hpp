#pragma once

#include <doctest/doctest.h>

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "gateway/control/control.hpp"

namespace edgestate::test {

using namespace std::chrono_literals;
using control::Grant;
using control::Refusal;
using Lines = std::vector<std::string>;

/// What became of a request for a lease.
struct Asked {
  control::Leases::Ticket ticket = 0;
  std::optional<Grant> grant;
  std::optional<Refusal> refusal;
  BootTime answered_at;

  bool waits() const { return !grant && !refusal; }
};

/// A gateway's control in simulated time, with a disk that writes only when it is told to.
/// Devices under "cmd/" take commands, and the others a retained message.
class Rig {
 public:
  Rig() { start(); }

  void start(bool salvaged = false) {
    store.emplace(StoreSettings{}, now, 1);
    for (const auto& [id, saved] : disk) {
      std::vector<NoteChange> notes;
      notes.reserve(saved.notes.size());
      for (const auto& [key, bytes] : saved.notes) {
        notes.push_back({key, bytes, true});
      }
      REQUIRE(store->restore({.id = id, .facts = saved.facts, .notes = notes}, now) ==
              Outcome::applied);
    }
    store->set_broker_connected(false, now);
    control.emplace(control::Environment{
        .store = *store,
        .clock = clock,
        .now = [this] { return now; },
        .save = [this](Snapshotter::Done done) { saves_.push_back(std::move(done)); },
        .command_topic =
            [](std::string_view id) {
              return CommandTopic{std::string(id), !id.starts_with("cmd/")};
            },
        .publish =
            [this](const Publication& message) {
              if (outbox_has_room) {
                sent_.push_back(message.payload);
              }
              return outbox_has_room;
            },
        .wake = [] {},
        .salvaged = salvaged});
    store->set_broker_connected(true, now);
    wait();
  }

  void crash() {
    saves_.clear();
    control.reset();
    store.reset();
  }

  /// The machine is off for `downtime`, and then takes five seconds to start the gateway.
  void reboot(Duration downtime, bool synchronised) {
    crash();
    clock.wall_offset += now.time_since_epoch() + downtime;
    clock.boot_id += "'";
    clock.synchronised = synchronised;
    now = BootTime{5s};
    start();
  }

  void wait(Duration duration = {}) {
    now += duration;
    while (store->maintain(now) || control->step()) {
    }
  }

  /// Answers the requests for a snapshot, if there are any.
  void sync(const std::optional<SnapshotFailure>& failure = {}) {
    wait();
    if (!failure && !saves_.empty()) {
      write_disk();
    }
    for (const Snapshotter::Done& done : std::exchange(saves_, {})) {
      done(failure);
    }
    wait();
  }

  void write_disk() {
    disk.clear();
    store->scan("", now, Scope::stored, [this](const DeviceView& device) {
      Saved& saved = disk[std::string(device.id())];
      saved.facts = {.placeholder = device.facts().placeholder, .held = device.facts().held};
      device.for_each_note([&](const Note& note) { saved.notes.emplace(note.key, note.bytes); });
      return true;
    });
  }

  control::Leases& leases() { return control->leases(); }

  /// `request` makes one with the answer that it is given.
  std::shared_ptr<Asked> track(
      const std::function<control::Leases::Ticket(control::Leases::Answer)>& request) {
    auto asked = std::make_shared<Asked>();
    try {
      asked->ticket = request([this, asked](const std::variant<Grant, Refusal>& outcome) {
        REQUIRE(asked->waits());
        asked->answered_at = now;
        if (const auto* grant = std::get_if<Grant>(&outcome)) {
          asked->grant = *grant;
        } else {
          asked->refusal = std::get<Refusal>(outcome);
        }
      });
    } catch (const Refusal& refusal) {
      asked->refusal = refusal;
    }
    return asked;
  }

  std::shared_ptr<Asked> ask(const control::LeaseRequest& request) {
    return track([&](auto answer) { return leases().acquire(request, answer); });
  }
  std::shared_ptr<Asked> reenter(const std::string& id, const control::LeaseRequest& request = {}) {
    return track([&](auto answer) { return leases().reenter(id, request, answer); });
  }
  std::shared_ptr<Asked> renew(const std::string& id, std::optional<Duration> ttl = {}) {
    return track([&](auto answer) { return leases().renew(id, ttl, answer); });
  }
  void release(const std::string& id) {
    leases().release(id, [] {});
  }

  Grant take(const Lines& devices, Duration ttl = 30s) {
    const auto asked = ask({.devices = devices, .owner = "first", .ttl = ttl});
    sync();
    REQUIRE(asked->grant);
    return *asked->grant;
  }

  void begin_desire(std::string_view id, std::string_view body, std::string_view ttl = "1h",
                    std::optional<std::string_view> lease = {}) {
    control->desired().write(id, control::parse_desired_patch(body, ttl), lease,
                             [](const std::optional<Refusal>& /*refusal*/) {});
  }
  void desire(std::string_view id, std::string_view body, std::string_view ttl = "1h",
              std::optional<std::string_view> lease = {}) {
    begin_desire(id, body, ttl, lease);
    sync();
  }

  std::string desired(std::string_view id) {
    return control::payload_of(control::desired_of(store->find(id, now).value(), clock));
  }

  void report(std::string_view id, FieldChange change, bool replayed = false) {
    const Update update{.device = id, .fields = std::span(&change, 1), .replayed = replayed};
    REQUIRE(store->apply(update, now) == Outcome::applied);
  }

  /// The payloads that have been published since the last call.
  Lines sent() {
    wait();
    return std::exchange(sent_, {});
  }

  struct Saved {
    DeviceFacts facts;
    std::map<std::string, std::string> notes;
  };

  BootTime now{1000s};
  ClockState clock{.boot_id = "boot", .wall_offset = 20'000 * 24h, .synchronised = true};
  std::map<std::string, Saved> disk;
  bool outbox_has_room = true;
  std::optional<Store> store;
  std::optional<Control> control;

 private:
  std::vector<Snapshotter::Done> saves_;
  Lines sent_;
};

}  // namespace edgestate::test
