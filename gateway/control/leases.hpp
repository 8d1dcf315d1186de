#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "gateway/control/disk.hpp"
#include "gateway/control/lease_table.hpp"
#include "gateway/control/refusal.hpp"

namespace edgestate::control {

/// Leases and waiters together name at most this many devices.
inline constexpr std::size_t most_leased_devices = 4096;
/// Half of the HTTP connections, so that holders can always renew.
inline constexpr std::size_t most_waiters = 128;
/// After a salvage, leases that were forgotten get this long to run out.
inline constexpr Duration pause_after_salvage = std::chrono::minutes{1};

struct Grant {
  std::string id;
  std::uint64_t fence = 0;
  std::uint64_t holds = 0;
  /// The lease lasts at least this long from the moment of the answer.
  Duration ttl{};
};

/// What anyone may know of a lease.
struct LeaseSummary {
  std::string owner;
  std::vector<std::string> devices;
  std::uint64_t fence = 0;
  Duration time_left{};
};

/// Gives devices to one holder at a time, in the order of asking.
///
/// What a holder is told is on disk first, except for renewals: a restart allows every lease its
/// whole TTL again. A request that is refused at once throws `Refusal`; any other gets one answer,
/// possibly before the call returns.
class Leases {
 public:
  using Answer = std::function<void(const std::variant<Grant, Refusal>&)>;
  /// Stands for a request that has not been answered yet.
  using Ticket = std::uint64_t;
  enum class Standing : std::uint8_t { ended, in_doubt, in_force };
  /// Told of the devices of a lease whose standing changes.
  using Observer = std::function<void(std::span<const std::string> devices)>;

  Leases(const Environment& environment, Disk& disk, Observer observer);

  Ticket acquire(LeaseRequest request, Answer answer);
  /// Renews, and adds a hold.
  Ticket reenter(std::string_view id, const LeaseRequest& request, Answer answer);
  /// A TTL can be raised but not lowered, since other holds may count on it.
  Ticket renew(std::string_view id, std::optional<Duration> ttl, Answer answer);
  /// Gives back one hold. `done` is called once the save has ended, whether or not it succeeded.
  void release(std::string_view id, std::function<void()> done);
  /// Ends the lease on this device with all its holds, without its id. `done` is called once that
  /// is on disk, or cannot be.
  void break_lease(std::string_view device, Snapshotter::Done done);
  /// The client has gone: it loses its place in the queue, or the hold that it was about to get.
  void abandon(Ticket ticket);

  /// The fence under which a client that shows `id` may change the device; 0 for no lease. Throws
  /// `Refusal` if it may not.
  std::uint64_t admit(std::string_view device, std::optional<std::string_view> id);
  Standing standing(std::uint64_t fence);
  /// When the lease ends unless it is renewed.
  BootTime end_of(std::uint64_t fence);
  /// Oldest first.
  std::vector<LeaseSummary> list();

  /// Ends the leases and waits whose time is up.
  void step();
  BootTime next_due() const;

 private:
  struct Waiter {
    LeaseRequest request;
    BootTime gives_up;
    Answer answer;
  };

  /// An answer that waits for the disk.
  struct Promise {
    Grant grant;
    bool adds_hold = false;
    Answer answer;
  };

  /// The devices that waiters further up the queue want, each with the first such waiter.
  using Reservations = std::map<std::string_view, const Waiter*>;

  void begin_pause();
  Refusal paused() const;
  void check_may_confirm(const Lease& lease) const;

  Lease& lease_shown(std::string_view id, Refusal::Kind if_ended);
  void confirm(Lease& lease);
  void extend(Lease& lease, Duration ttl);
  void give_back(Lease& lease);
  void end(const Lease& lease);

  void serve_queue();
  std::optional<Refusal> obstacle_to(const LeaseRequest& request, const Reservations& reserved);
  void grant(Ticket ticket, const Waiter& waiter);
  void promise(Ticket ticket, const Lease& lease, std::string_view id, bool adds_hold,
               Answer answer);
  void keep_promise(Ticket ticket, const std::optional<SnapshotFailure>& failure);

  const Environment& environment_;
  Disk& disk_;
  Observer observer_;
  LeaseTable table_;
  /// Set while any device may be held under a lease that was forgotten.
  std::optional<BootTime> paused_until_;

  Ticket last_ticket_ = 0;
  /// Tickets rise, so this is in the order of asking.
  std::map<Ticket, Waiter> queue_;
  std::size_t awaited_devices_ = 0;
  /// When the queue must next be gone through.
  BootTime queue_due_ = BootTime::max();
  std::map<Ticket, Promise> promises_;
};

}  // namespace edgestate::control
