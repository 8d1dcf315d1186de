#pragma once

#include <doctest/doctest.h>

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "gateway/control/control.hpp"
#include "storage/snapshot/memory_persistence.hpp"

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
class Rig : private Persistence {
 public:
  Rig() { start(); }

  void start(bool salvaged = false) {
    store.emplace(StoreSettings{}, now, 1);
    memory_.emplace();
    included_.clear();
    for (const auto& [id, saved] : disk) {
      if (id.starts_with(record_prefix)) {
        records("leases").put(id.substr(record_prefix.size()), saved.record);
        continue;
      }
      std::vector<NoteChange> notes;
      notes.reserve(saved.notes.size());
      for (const auto& [key, bytes] : saved.notes) {
        notes.push_back({key, bytes, true});
      }
      REQUIRE(store->restore({.id = id, .facts = saved.facts, .notes = notes}, now) ==
              Outcome::applied);
    }
    store->set_broker_connected(false, now);
    control.emplace(control::Environment{.store = *store,
                                         .clock = clock,
                                         .persistence = *this,
                                         .host = host_,
                                         .salvaged = salvaged});
    store->set_broker_connected(true, now);
    wait();
  }

  void crash() {
    control.reset();
    memory_.reset();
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

  /// Answers the requests to save, if there are any.
  void sync(const std::optional<SnapshotFailure>& failure = {}) {
    wait();
    if (!failure && memory_->is_awaited()) {
      write_included();
    }
    memory_->settle(failure);
    wait();
  }

  /// A whole snapshot.
  void write_disk() {
    disk.clear();
    store->scan("", now, Scope::stored, [this](const DeviceView& device) {
      include_device(device.id());
      return true;
    });
    write_included();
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
    return track([&](const auto& answer) { return leases().acquire(request, answer); });
  }
  std::shared_ptr<Asked> reenter(const std::string& id, const control::LeaseRequest& request = {}) {
    return track([&](const auto& answer) { return leases().reenter(id, request, answer); });
  }
  std::shared_ptr<Asked> renew(const std::string& id, std::optional<Duration> ttl = {}) {
    return track([&](const auto& answer) { return leases().renew(id, ttl, answer); });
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

  /// Lets the queued messages out, as far as their permits allow.
  void thaw() {
    broker_hangs = false;
    for (const Publication& message : std::exchange(queued_, {})) {
      if (!message.permit || (message.permit->is_open(now) && message.permit->claim())) {
        sent_.push_back(message.payload);
      }
    }
  }

  /// The payloads that have been published since the last call.
  Lines sent() {
    wait();
    return std::exchange(sent_, {});
  }

  struct Saved {
    DeviceFacts facts;
    std::map<std::string, std::string> notes;
    std::string record;
  };

  BootTime now{1000s};
  ClockState clock{.boot_id = "boot", .wall_offset = 20'000 * 24h, .synchronised = true};
  /// Devices by id, and lease records by `record_prefix` and key.
  std::map<std::string, Saved> disk;
  bool outbox_has_room = true;
  bool broker_hangs = false;
  /// Each as "<device> <field>".
  Lines unconfirmed;
  std::optional<Store> store;
  std::optional<Control> control;

 private:
  static constexpr std::string_view record_prefix = "record ";

  Records& records(std::string_view kind) override { return memory_->records(kind); }
  Streams& streams() override { return memory_->streams(); }
  void include_device(std::string_view id) override { included_.emplace(id); }

  /// Writes no more than a requested save does.
  void write_included() {
    std::erase_if(disk, [](const auto& row) { return row.first.starts_with(record_prefix); });
    records("leases").for_each([this](std::string_view key, std::string_view value) {
      disk[std::string(record_prefix).append(key)].record = value;
    });
    for (const std::string& id : std::exchange(included_, {})) {
      disk.erase(id);
      if (const auto device = store->find(id, now, Scope::stored)) {
        Saved& saved = disk[id];
        saved.facts = {.placeholder = device->facts().placeholder, .held = device->facts().held};
        device->for_each_note([&](const Note& note) { saved.notes.emplace(note.key, note.bytes); });
      }
    }
  }

  std::optional<MemoryPersistence> memory_;
  std::set<std::string> included_;

  class Host : public control::Host {
   public:
    explicit Host(Rig& rig) : rig_(rig) {}

    BootTime now() const override { return rig_.now; }
    void wake() override {}

    std::optional<CommandTopic> command_topic(std::string_view id) const override {
      return CommandTopic{std::string(id), !id.starts_with("cmd/")};
    }

    bool publish(Publication message) override {
      if (rig_.outbox_has_room) {
        rig_.queued_.push_back(std::move(message));
      }
      if (!rig_.broker_hangs) {
        rig_.thaw();
      }
      return rig_.outbox_has_room;
    }

    void on_unconfirmed(const DeviceView& device, std::span<const std::string> fields) override {
      for (const std::string& field : fields) {
        rig_.unconfirmed.push_back(std::string(device.id()) + " " + field);
      }
    }

   private:
    Rig& rig_;
  };

  Host host_{*this};
  std::vector<Publication> queued_;
  Lines sent_;
};

}  // namespace edgestate::test
