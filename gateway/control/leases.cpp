#include "gateway/control/leases.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <utility>

#include "gateway/control/lease_id.hpp"
#include "gateway/core/text.hpp"

namespace edgestate::control {
namespace {

constexpr std::string_view lease_has_ended = "that lease has ended, or never was";

std::string label_of(const std::string& owner) {
  return owner.empty() ? "a client with no label" : fmt::format("\"{}\"", printable(owner));
}

std::string who_has(std::string_view device, const Lease& lease) {
  return fmt::format("{} is leased to {}", printable(device), label_of(lease.record.owner));
}

std::string not_covered(std::string_view device) {
  return fmt::format("that lease does not cover {}", printable(device));
}

}  // namespace

Leases::Leases(const Environment& environment, Disk& disk, Observer observer)
    : environment_(environment), disk_(disk), observer_(std::move(observer)), table_(environment) {
  if (environment_.salvaged || has_salvage_mark(environment_)) {
    begin_pause();
  }
}

Leases::Ticket Leases::acquire(LeaseRequest request, Answer answer) {
  if (request.devices.empty()) {
    throw Refusal(Refusal::Kind::malformed,
                  R"(name the devices to lease, as in {"devices":["barn/valve"]})");
  }
  step();
  disk_.check_room();
  if (table_.leased_devices() + awaited_devices_ + request.devices.size() > most_leased_devices) {
    throw Refusal(Refusal::Kind::busy,
                  fmt::format("over {} devices would be leased or awaited", most_leased_devices));
  }
  const Ticket ticket = ++last_ticket_;
  const BootTime gives_up = environment_.now() + request.wait;
  awaited_devices_ += request.devices.size();
  queue_.emplace(ticket, Waiter{std::move(request), gives_up, std::move(answer)});
  serve_queue();
  if (queue_.size() > most_waiters) {
    abandon(ticket);
    throw Refusal(Refusal::Kind::busy,
                  fmt::format("{} clients are waiting for leases already", most_waiters));
  }
  return ticket;
}

Leases::Ticket Leases::reenter(std::string_view id, const LeaseRequest& request, Answer answer) {
  Lease& lease = lease_shown(id, Refusal::Kind::conflict);
  check_may_confirm(lease);
  for (const std::string& device : request.devices) {
    if (table_.by_device(device) != &lease) {
      throw Refusal(Refusal::Kind::impossible,
                    not_covered(device) + "; ask without the Lease header for another lease");
    }
  }
  disk_.check_room();
  table_.rewrite(lease, lease.record.holds + 1,
                 std::max(lease.ttl(), request.ttl.value_or(Duration{})));
  extend(lease, lease.saved_ttl);
  promise(++last_ticket_, lease, id, /*adds_hold=*/true, std::move(answer));
  return last_ticket_;
}

Leases::Ticket Leases::renew(std::string_view id, std::optional<Duration> ttl, Answer answer) {
  Lease& lease = lease_shown(id, Refusal::Kind::not_found);
  check_may_confirm(lease);
  const Ticket ticket = ++last_ticket_;
  extend(lease, lease.saved_ttl);
  if (ttl <= lease.saved_ttl) {
    answer(Grant{std::string(id), lease.record.fence, lease.record.holds, lease.saved_ttl});
    return ticket;
  }
  disk_.check_room();
  table_.rewrite(lease, lease.record.holds, std::max(lease.ttl(), *ttl));
  promise(ticket, lease, id, /*adds_hold=*/false, std::move(answer));
  return ticket;
}

void Leases::release(std::string_view id, std::function<void()> done) {
  Lease& lease = lease_shown(id, Refusal::Kind::not_found);
  disk_.check_room();
  give_back(lease);
  step();
  // If the disk fails and the gateway then crashes, the hold comes back until the lease runs out.
  disk_.save(
      [done = std::move(done)](const std::optional<SnapshotFailure>& /*failure*/) { done(); });
}

void Leases::break_lease(std::string_view device, Snapshotter::Done done) {
  step();
  const Lease* lease = table_.by_device(device);
  if (lease == nullptr) {
    throw Refusal(Refusal::Kind::not_found, fmt::format("{} is not leased", printable(device)));
  }
  disk_.check_room();
  spdlog::warn("breaking a lease on request: {}", who_has(device, *lease));
  end(*lease);
  step();
  disk_.save(std::move(done));
}

void Leases::abandon(Ticket ticket) {
  if (const auto waiter = queue_.extract(ticket)) {
    awaited_devices_ -= waiter.mapped().request.devices.size();
    queue_due_ = BootTime::min();
  }
  if (const auto promised = promises_.extract(ticket)) {
    Lease* lease = table_.by_fence(promised.mapped().grant.fence);
    if (lease != nullptr && promised.mapped().adds_hold) {
      give_back(*lease);
      disk_.save_soon();
    }
  }
  environment_.host.wake();
}

std::uint64_t Leases::admit(std::string_view device, std::optional<std::string_view> id) {
  step();
  Lease* holder = table_.by_device(device);
  const Lease* shown = id ? table_.by_id(*id) : nullptr;
  if (holder != nullptr && holder != shown) {
    throw Refusal(Refusal::Kind::locked, who_has(device, *holder));
  }
  if (holder != nullptr) {
    check_may_confirm(*holder);
    confirm(*holder);
    return holder->record.fence;
  }
  if (id) {
    throw Refusal(Refusal::Kind::conflict,
                  shown != nullptr ? not_covered(device) : std::string(lease_has_ended));
  }
  return 0;
}

Leases::Standing Leases::standing(std::uint64_t fence) {
  const Lease* lease = table_.by_fence(fence);
  if (lease == nullptr || lease->ends <= environment_.now()) {
    return Standing::ended;
  }
  return lease->in_doubt ? Standing::in_doubt : Standing::in_force;
}

BootTime Leases::end_of(std::uint64_t fence) {
  const Lease* lease = table_.by_fence(fence);
  return lease != nullptr ? lease->ends : environment_.now();
}

std::vector<LeaseSummary> Leases::list() {
  step();
  const BootTime now = environment_.now();
  std::vector<LeaseSummary> summaries;
  for (const auto& [fence, lease] : table_.all()) {
    // One that is still on its way to the disk has no end yet.
    const BootTime ends = std::min(lease.ends, now + lease.ttl());
    summaries.push_back({lease.record.owner, lease.record.devices, fence, ends - now});
  }
  return summaries;
}

BootTime Leases::next_due() const {
  return std::min({table_.first_end(), paused_until_.value_or(BootTime::max()), queue_due_});
}

void Leases::step() {
  const BootTime now = environment_.now();
  while (const Lease* lease = table_.first_ended(now)) {
    end(*lease);
    disk_.save_soon();
  }
  if (paused_until_ && *paused_until_ < now) {
    paused_until_.reset();
    erase_salvage_mark(environment_);
    disk_.save_soon();
    queue_due_ = BootTime::min();
  }
  if (queue_due_ <= now) {
    serve_queue();
  }
}

void Leases::begin_pause() {
  paused_until_ = environment_.now() + pause_after_salvage;
  spdlog::warn("{}", paused().what());
  write_salvage_mark(environment_);
  disk_.save_soon();
}

Refusal Leases::paused() const {
  const auto left = std::chrono::ceil<std::chrono::seconds>(*paused_until_ - environment_.now());
  return {Refusal::Kind::conflict,
          fmt::format("no leases are given for {}s, as the snapshot could be restored only in part "
                      "and someone may hold one that was forgotten",
                      left.count())};
}

// During the pause after a salvage, a lease in doubt cannot be confirmed: it may have run out, and
// the record of its successor may have been lost.
void Leases::check_may_confirm(const Lease& lease) const {
  if (paused_until_ && lease.in_doubt) {
    throw Refusal(Refusal::Kind::busy, paused().what());
  }
}

Lease& Leases::lease_shown(std::string_view id, Refusal::Kind if_ended) {
  step();
  Lease* lease = table_.by_id(id);
  if (lease == nullptr) {
    throw Refusal(if_ended, std::string(lease_has_ended));
  }
  return *lease;
}

void Leases::confirm(Lease& lease) {
  if (std::exchange(lease.in_doubt, false)) {
    observer_(lease.record.devices);
  }
}

void Leases::extend(Lease& lease, Duration ttl) {
  // The extra millisecond makes up for `now` being rounded down.
  table_.set_end(lease, environment_.now() + ttl + Duration{1});
  confirm(lease);
}

void Leases::give_back(Lease& lease) {
  if (lease.record.holds == 1) {
    end(lease);
  } else {
    table_.rewrite(lease, lease.record.holds - 1, lease.ttl());
  }
}

void Leases::end(const Lease& lease) {
  observer_(lease.record.devices);
  table_.remove(lease);
  queue_due_ = BootTime::min();
}

// A waiter reserves all of its devices, free ones too, against those behind it. Otherwise a stream
// of small requests could starve a large one.
void Leases::serve_queue() {
  const BootTime now = environment_.now();
  queue_due_ = BootTime::max();
  Reservations reserved;
  for (auto next = queue_.begin(); next != queue_.end();) {
    const auto& [ticket, waiter] = *next;
    const std::optional<Refusal> obstacle = obstacle_to(waiter.request, reserved);
    if (obstacle && now < waiter.gives_up) {
      for (const std::string& device : waiter.request.devices) {
        reserved.emplace(device, &waiter);
      }
      queue_due_ = std::min(queue_due_, waiter.gives_up);
      ++next;
      continue;
    }
    if (obstacle) {
      waiter.answer(*obstacle);
    } else {
      grant(ticket, waiter);
    }
    awaited_devices_ -= waiter.request.devices.size();
    next = queue_.erase(next);
  }
}

std::optional<Refusal> Leases::obstacle_to(const LeaseRequest& request,
                                           const Reservations& reserved) {
  for (const std::string& device : request.devices) {
    if (const Lease* holder = table_.by_device(device)) {
      return Refusal(Refusal::Kind::conflict, who_has(device, *holder));
    }
  }
  for (const std::string& device : request.devices) {
    if (const auto found = reserved.find(device); found != reserved.end()) {
      return Refusal(Refusal::Kind::conflict,
                     fmt::format("{} is kept for {}, who asked first", printable(device),
                                 label_of(found->second->request.owner)));
    }
  }
  return paused_until_ ? std::optional(paused()) : std::nullopt;
}

void Leases::grant(Ticket ticket, const Waiter& waiter) {
  const std::string id = new_lease_id();
  try {
    promise(ticket, table_.add(id, waiter.request), id, /*adds_hold=*/true, waiter.answer);
  } catch (const Refusal& refusal) {
    waiter.answer(refusal);
  }
}

void Leases::promise(Ticket ticket, const Lease& lease, std::string_view id, bool adds_hold,
                     Answer answer) {
  Grant promised{std::string(id), lease.record.fence, lease.record.holds, lease.ttl()};
  promises_.emplace(ticket, Promise{std::move(promised), adds_hold, std::move(answer)});
  disk_.save([this, ticket](const std::optional<SnapshotFailure>& failure) {
    keep_promise(ticket, failure);
  });
}

void Leases::keep_promise(Ticket ticket, const std::optional<SnapshotFailure>& failure) {
  step();
  const auto found = promises_.find(ticket);
  if (found == promises_.end()) {
    return;
  }
  const Promise promised = found->second;
  Lease* lease = table_.by_fence(promised.grant.fence);
  if (failure || lease == nullptr) {
    abandon(ticket);
    promised.answer(failure ? Refusal(*failure)
                            : Refusal(Refusal::Kind::conflict, std::string(lease_has_ended)));
    return;
  }
  promises_.erase(found);
  lease->saved_ttl = std::max(lease->saved_ttl, promised.grant.ttl);
  // From now, so that a slow disk does not eat into the holder's time.
  extend(*lease, lease->saved_ttl);
  promised.answer(promised.grant);
}

}  // namespace edgestate::control
