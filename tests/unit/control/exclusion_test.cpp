#include <algorithm>
#include <array>
#include <random>

#include "rig.hpp"

namespace edgestate::test {
namespace {

/// A client that believes what it was told, for as long as it was told.
struct Believer {
  Lines devices;
  std::shared_ptr<Asked> asking;
  std::optional<Grant> lease;
  std::uint64_t holds = 0;
  WallTime until;
};

/// Clients compete for a few devices while they, the disk, the gateway and the machine fail.
class Contest {
 public:
  explicit Contest(unsigned seed) : random_(seed) {}

  void step() {
    const unsigned event = pick(100);
    if (event < 50) {
      act(clients_[pick(clients_.size())]);
    } else if (event < 70) {
      rig_.wait(Duration{pick(1500)});
    } else if (event < 90) {
      rig_.sync();
    } else if (event < 93) {
      rig_.sync(SnapshotFailure{"a write failed"});
    } else if (event < 96) {
      rig_.write_disk();
    } else {
      restart();
    }
    std::ranges::for_each(clients_, [this](Believer& client) { hear_answer(client); });
    check_exclusion();
  }

  int grants = 0;
  int renewals_across_restarts = 0;

 private:
  unsigned pick(std::size_t count) { return static_cast<unsigned>(random_() % count); }
  Duration any_ttl() { return Duration{500 + pick(5000)}; }
  // The rig's date is always right, whether or not the gateway believes it.
  WallTime true_time(BootTime at) const { return rig_.clock.to_wall(at); }
  bool believes(const Believer& client) const {
    return client.lease && true_time(rig_.now) <= client.until;
  }

  void act(Believer& client) {
    const unsigned choice = pick(10);
    if (client.asking) {
      if (choice == 0) {
        rig_.leases().abandon(std::exchange(client.asking, nullptr)->ticket);
      }
    } else if (!client.lease || choice == 0) {
      start_afresh(client);
    } else if (choice < 4) {
      renew(client);
    } else if (choice == 4) {
      client.asking = rig_.renew(client.lease->id, any_ttl());
    } else if (choice == 5) {
      client.asking = rig_.reenter(client.lease->id, {.ttl = any_ttl()});
      adding_hold_.insert(client.asking);
    } else {
      release(client);
    }
  }

  /// With a lease, this is a client that has crashed.
  void start_afresh(Believer& client) {
    client = {.devices = {"g/" + std::to_string(pick(3))}};
    if (pick(2) == 0) {
      client.devices.push_back("h/" + std::to_string(pick(2)));
    }
    client.asking = rig_.ask({client.devices, "", any_ttl(), Duration{pick(8000)}});
    adding_hold_.insert(client.asking);
  }

  void renew(Believer& client) {
    client.asking = rig_.renew(client.lease->id);
    REQUIRE((client.asking->grant || !believes(client)));
    if (client.asking->grant && client.lease->fence <= last_fence_before_restart_) {
      ++renewals_across_restarts;
    }
  }

  void release(Believer& client) {
    try {
      rig_.release(client.lease->id);
    } catch (const Refusal&) {
      REQUIRE_FALSE(believes(client));
    }
    if (--client.holds == 0) {
      client = {};
    }
  }

  void restart() {
    last_fence_before_restart_ = last_fence_;
    for (Believer& client : clients_) {
      client.asking = nullptr;
    }
    const Duration downtime{pick(3000)};
    if (pick(2) == 0) {
      rig_.reboot(downtime, /*synchronised=*/pick(2) == 0);
    } else {
      rig_.crash();
      rig_.now += downtime;
      rig_.start();
    }
  }

  void hear_answer(Believer& client) {
    if (!client.asking || client.asking->waits()) {
      return;
    }
    const auto asked = std::exchange(client.asking, nullptr);
    if (!asked->grant) {
      return;
    }
    if (!client.lease) {
      ++grants;
      for (const std::string& device : client.devices) {
        REQUIRE(asked->grant->fence > std::exchange(fence_of_[device], asked->grant->fence));
      }
      last_fence_ = std::max(last_fence_, asked->grant->fence);
    }
    client.lease = asked->grant;
    client.holds += adding_hold_.erase(asked);
    client.until = std::max(client.until, true_time(asked->answered_at) + asked->grant->ttl);
  }

  void check_exclusion() const {
    std::set<std::string> held;
    for (const Believer& client : clients_) {
      if (believes(client)) {
        for (const std::string& device : client.devices) {
          REQUIRE(held.insert(device).second);
        }
      }
    }
  }

  std::mt19937 random_;
  Rig rig_;
  std::array<Believer, 6> clients_;
  std::set<std::shared_ptr<Asked>> adding_hold_;
  std::map<std::string, std::uint64_t> fence_of_;
  std::uint64_t last_fence_ = 0;
  std::uint64_t last_fence_before_restart_ = 0;
};

}  // namespace

TEST_CASE("no two clients ever believe that they hold one device") {
  for (unsigned seed = 1; seed <= 10; ++seed) {
    CAPTURE(seed);
    Contest contest(seed);
    for (int i = 0; i < 3000; ++i) {
      contest.step();
    }
    CHECK(contest.grants > 20);
    CHECK(contest.renewals_across_restarts > 0);
  }
}

}  // namespace edgestate::test
