#include "gateway/history/outages.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "gateway/core/json_writer.hpp"

namespace edgestate::history {
namespace {

constexpr Duration time_to_connect = std::chrono::seconds{5};
constexpr std::size_t most_last_ends = 1024;

std::string outage_body(OutageKind kind, std::optional<Presence> presence = {},
                        std::string_view group = {}) {
  std::string body;
  JsonWriter json(body);
  json.begin_object();
  json.member("kind", name_of(kind));
  if (presence) {
    json.member("status", name_of(presence->status));
    json.member_or_null("reason", name_of(presence->reason));
    json.member_or_null("group", group);
  }
  json.end_object();
  return body;
}

/// A silent device's outage starts when it was last heard. Under `while_online` it starts with the
/// status instead, as a device that reports only changes may have been well for weeks since.
Moment start_of_outage(const DeviceView& device, const DeviceFacts& facts) {
  const bool fell_silent = device.presence().status == Status::silent &&
                           !device.ttl().is_while_online() && facts.last_heard &&
                           facts.last_heard->kind() != Moment::Kind::unknown;
  return fell_silent ? *facts.last_heard : device.since();
}

struct OpenEntries : StreamReader {
  bool visit(const StreamEntry& entry) override {
    entries.push_back(entry);
    return true;
  }
  // A failed read is ignored: the next review of the devices opens their outages again.
  void deliver(const std::optional<std::string>& /*failure*/) override {}

  std::vector<StreamEntry> entries;
};

}  // namespace

std::optional<OutageKind> kind_of(std::string_view body) {
  constexpr std::string_view opening = R"({"kind":")";
  for (std::size_t kind = 0; body.starts_with(opening) && kind < outage_kind_names.size(); ++kind) {
    if (body.substr(opening.size()).starts_with(outage_kind_names[kind])) {
      return static_cast<OutageKind>(kind);
    }
  }
  return std::nullopt;
}

OutageTracker::OutageTracker(const Store& store, Archive& archive, BootTime now)
    : store_(store), archive_(archive), connecting_since_(now) {
  const WallTime started = archive_.timeline.saved(now);
  const WallTime stopped = std::min(archive_.timeline.last_stop().value_or(started), started);
  const auto still_open = std::make_shared<OpenEntries>();
  archive_.streams.read_and_wait({.ends_from = WallTime::max()}, still_open);
  for (const StreamEntry& entry : still_open->entries) {
    resume(entry, stopped, now);
  }
  review_bridges(now);
  if (archive_.timeline.last_stop()) {
    archive_.streams.put(Stream::outages,
                         {{stopped, "gateway"}, started, outage_body(OutageKind::gateway)});
  }
}

void OutageTracker::resume(const StreamEntry& entry, WallTime stopped, BootTime now) {
  const std::string id(archive_.renames->present_id(entry.key.subject, entry.key.from));
  const auto kind = kind_of(entry.body);
  const bool goes_on =
      kind == OutageKind::bridge || (kind == OutageKind::device && store_.find(id, now));
  OpenById& outages = kind == OutageKind::bridge ? bridges_ : devices_;
  if (!goes_on || !outages.try_emplace(id, Open{entry.key.from, entry.body}).second) {
    archive_.streams.put(Stream::outages,
                         {entry.key, std::max(stopped, entry.key.from), entry.body});
  }
}

void OutageTracker::review(const DeviceView& device) {
  const Presence presence = device.presence();
  if (presence.status == Status::online) {
    if (devices_.contains(device.id())) {
      close(devices_, device.id(), archive_.timeline.saved(device.since()));
    }
    return;
  }
  if (presence.reason == Reason::bridge || presence.reason == Reason::broker ||
      bridges_.contains(device.id())) {
    return;
  }
  const DeviceFacts facts = device.facts();
  const WallTime now = archive_.timeline.saved(device.now());
  if (facts.at_fault) {
    open(devices_, device.id(),
         std::min(archive_.timeline.saved(start_of_outage(device, facts)), now),
         outage_body(OutageKind::device, presence, device.group()));
  } else {
    close(devices_, device.id(), now);
  }
}

void OutageTracker::remove(const DeviceView& device, Removal cause) {
  for (OpenById* outages : {&devices_, &bridges_}) {
    if (outages->contains(device.id())) {
      close(*outages, device.id(), archive_.timeline.saved(device.now()), name_of(cause));
    }
  }
}

void OutageTracker::rename(std::string_view from, std::string_view to) {
  for (OpenById* outages : {&devices_, &bridges_}) {
    if (auto node = outages->extract(std::string(from))) {
      node.key() = to;
      outages->insert(std::move(node));
    }
  }
}

void OutageTracker::set_bridge(std::string_view bridge, bool online, BootTime now) {
  const WallTime date = archive_.timeline.saved(now);
  if (online) {
    close(bridges_, bridge, date);
    return;
  }
  // A bridge that is also a device has one outage, not two.
  bridges_.insert(devices_.extract(std::string(bridge)));
  const auto device = store_.find(bridge, now, Scope::stored);
  open(bridges_, bridge, date,
       outage_body(OutageKind::bridge, Presence{Status::offline, Reason::announced},
                   device ? device->group() : ""));
}

void OutageTracker::review_bridges(BootTime now) {
  for (auto next = bridges_.begin(); next != bridges_.end();) {
    const std::string id = (next++)->first;
    const auto bridge = store_.find(id, now, Scope::stored);
    if (!bridge || bridge->facts().offline == OfflineMark::none) {
      close(bridges_, id, archive_.timeline.saved(now));
    }
  }
}

void OutageTracker::set_broker(bool connected, BootTime now) {
  const auto due = broker_due();
  if (!connected || (due && now >= *due)) {
    open(broker_, "broker", archive_.timeline.saved(connecting_since_.value_or(now)),
         outage_body(OutageKind::broker));
  }
  if (connected) {
    close(broker_, "broker", archive_.timeline.saved(now));
  }
  connecting_since_.reset();
}

std::optional<BootTime> OutageTracker::broker_due() const {
  return connecting_since_ ? std::optional(*connecting_since_ + time_to_connect) : std::nullopt;
}

void OutageTracker::open(OpenById& outages, std::string_view id, WallTime from, std::string body) {
  if (const auto last_end = last_ends_.find(id); last_end != last_ends_.end()) {
    from = std::max(from, last_end->second);
  }
  Open& outage = outages.try_emplace(std::string(id), Open{.from = from}).first->second;
  // Rewrite only if the kind or status differs. The first reason is kept, because a reboot may turn
  // `timeout` into `unheard`.
  if (!outage.body.starts_with(std::string_view(body).substr(0, body.find(R"(,"reason")")))) {
    outage.body = body;
    archive_.streams.put(Stream::outages,
                         {archive_.key(id, outage.from), std::nullopt, std::move(body)});
  }
}

void OutageTracker::close(OpenById& outages, std::string_view id, WallTime to,
                          std::string_view removal) {
  const auto found = outages.find(id);
  if (found == outages.end()) {
    return;
  }
  Open outage = std::move(outages.extract(found).mapped());
  // An outage lasts at least 1 ms, so that the device's next one gets another key.
  to = std::max(to, outage.from + Duration{1});
  if (!removal.empty()) {
    outage.body.insert(outage.body.size() - 1, fmt::format(R"(,"removed":"{}")", removal));
  }
  archive_.streams.put(Stream::outages,
                       {archive_.key(id, outage.from), to, std::move(outage.body)});
  if (last_ends_.size() == most_last_ends) {
    last_ends_.clear();
  }
  last_ends_.insert_or_assign(std::string(id), to);
}

}  // namespace edgestate::history
