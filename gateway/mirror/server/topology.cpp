#include "gateway/mirror/server/topology.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "gateway/core/text.hpp"
#include "storage/clock/system_clock.hpp"

namespace edgestate::mirror {
namespace {

// A master that has been cut off and replaced goes on taking writes, so even a quiet layout is
// checked now and then.
constexpr Duration discovery_period{10'000};
constexpr Duration discovery_period_in_doubt{500};

template <typename T>
void add_once(std::vector<T>& list, const T& item) {
  if (std::ranges::count(list, item) == 0) {
    list.push_back(item);
  }
}

/// From an array that starts with a host and a port.
ServerAddress address_in(const redisReply& reply) {
  return {std::string(text_of(element_of(reply, 0))),
          static_cast<std::uint16_t>(number_of(element_of(reply, 1)))};
}

}  // namespace

Topology::Topology(const MirrorOptions& options)
    : options_(options),
      owners_(options.mode == MirrorMode::cluster ? slot_count : 1),
      contacts_(options.addresses) {
  if (options.mode == MirrorMode::standalone) {
    adopt({{0, 0, options.addresses.front()}});
  }
}

void Topology::look_after() {
  const bool in_doubt = doubted_ || !health().connected;
  const Duration period = in_doubt ? discovery_period_in_doubt : discovery_period;
  if (options_.mode != MirrorMode::standalone && boot_now() >= last_discovery_ + period) {
    discover();
    doubted_ = false;
    last_discovery_ = boot_now();
  }
  for (Node& node : nodes_) {
    node.look_after();
  }
}

void Topology::discover() {
  if (options_.mode == MirrorMode::cluster) {
    // Ask the masters in turn, as one node's view may be out of date.
    for (std::size_t tried = 0; tried < masters_.size(); ++tried) {
      Node& node = *masters_[next_contact_++ % masters_.size()];
      Layout layout;
      if (node.use([&](Connection& open) { layout = ask_cluster(open, node.address()); })) {
        adopt(layout);
        return;
      }
    }
  }
  // Writes that could go ahead must not wait for a row of contacts to time out.
  const bool is_reachable = health().reachable;
  const std::size_t attempts = is_reachable ? 1 : contacts_.size();
  for (std::size_t tried = 0; tried < attempts; ++tried) {
    // Move to the next contact after trouble: the last one may be cut off, and name an old master.
    if (doubted_ || !is_reachable || !discovery_problem_.empty()) {
      ++next_contact_;
    }
    if (ask_next_contact()) {
      return;
    }
  }
}

bool Topology::ask_next_contact() {
  const ServerAddress address = contacts_[next_contact_ % contacts_.size()];
  const bool is_sentinel = options_.mode == MirrorMode::sentinel;
  try {
    if (is_sentinel) {
      adopt(ask_sentinel(sentinel_at(address)));
    } else {
      Connection contact(address, options_);
      contact.log_in(options_.login);
      adopt(ask_cluster(contact, address));
    }
    return true;
  } catch (const ServerError& error) {
    sentinel_.reset();
    discovery_problem_ = fmt::format("{}{}: {}", is_sentinel ? "Sentinel " : "",
                                     printable(address.text()), error.what());
    return false;
  }
}

Connection& Topology::sentinel_at(const ServerAddress& address) {
  if (!sentinel_ || sentinel_address_ != address) {
    sentinel_address_ = address;
    sentinel_.emplace(address, options_);
    if (text_of(*sentinel_->ask({"PING"})).starts_with("NOAUTH")) {
      sentinel_->log_in(options_.sentinel_login);
    }
  }
  return *sentinel_;
}

Topology::Layout Topology::ask_sentinel(Connection& sentinel) const {
  const Reply master = sentinel.call({"SENTINEL", "get-master-addr-by-name", options_.master_name});
  if (elements_of(*master).empty()) {
    throw ServerError(
        fmt::format("it knows no master named \"{}\"", printable(options_.master_name)));
  }
  return {{0, 0, address_in(*master)}};
}

Topology::Layout Topology::ask_cluster(Connection& node, const ServerAddress& address) {
  const Reply ranges = node.call({"CLUSTER", "SLOTS"});
  Layout layout;
  for (const redisReply* entry : elements_of(*ranges)) {
    const std::int64_t first = number_of(element_of(*entry, 0));
    const std::int64_t last = number_of(element_of(*entry, 1));
    if (first < 0 || last < first || last >= std::int64_t{slot_count}) {
      throw ServerError("it names slots that no cluster has");
    }
    ServerAddress master = address_in(element_of(*entry, 2));
    if (master.host.empty()) {
      master.host = address.host;
    }
    layout.push_back(
        {static_cast<std::size_t>(first), static_cast<std::size_t>(last), std::move(master)});
  }
  return layout;
}

void Topology::adopt(const Layout& layout) {
  discovery_problem_.clear();
  std::vector<Node*> masters;
  std::ranges::fill(owners_, nullptr);
  for (const Range& range : layout) {
    Node* master = &node_at(range.master);
    std::ranges::fill(std::span(owners_).subspan(range.first, range.last - range.first + 1),
                      master);
    add_once(masters, master);
  }
  all_slots_owned_ = std::ranges::count(owners_, nullptr) == 0;
  masters_changed_ = masters_changed_ || !std::ranges::is_permutation(masters, masters_);
  masters_ = std::move(masters);

  // A node that is being given its first slot is not a master yet, but is in use.
  nodes_.remove_if([this](const Node& node) {
    return std::ranges::count(masters_, &node) + std::ranges::count(followed_, &node) == 0;
  });
  followed_.clear();
  if (options_.mode == MirrorMode::cluster) {
    contacts_ = options_.addresses;
    for (const Node* master : masters_) {
      add_once(contacts_, master->address());
    }
  }
}

Node& Topology::node_at(const ServerAddress& address) {
  const auto found = std::ranges::find(nodes_, address, &Node::address);
  return found != nodes_.end() ? *found : nodes_.emplace_back(address, options_);
}

Node* Topology::owner_of(std::string_view key) const {
  return owners_[options_.mode == MirrorMode::cluster ? slot_of(key) : 0];
}

Node& Topology::follow(const Redirect& redirect) {
  Node& node = node_at(redirect.to);
  add_once(followed_, &node);
  if (!node.connected()) {
    node.look_after();
  }
  if (redirect.is_permanent) {
    owners_[redirect.slot] = &node;
    doubt();
  }
  return node;
}

Node* Topology::find_master(const ServerAddress& address) const {
  const auto found = std::ranges::find(masters_, address, &Node::address);
  return found != masters_.end() ? *found : nullptr;
}

Health Topology::health() const {
  Health health{.connected = all_slots_owned_, .field_ttls = true};
  for (const Node* master : masters_) {
    if (master->connected()) {
      health.reachable = true;
      health.field_ttls = health.field_ttls && master->dialect() != Dialect::key_ttl;
    } else {
      health.connected = false;
      health.problem = master->problem();
    }
  }
  health.field_ttls = health.field_ttls && health.reachable;
  if (!health.connected && health.problem.empty()) {
    health.problem = discovery_problem_.empty() ? "some of the cluster's slots have no master"
                                                : discovery_problem_;
  }
  return health;
}

bool Topology::take_renewed() {
  bool renewed = std::exchange(masters_changed_, false);
  for (Node& node : nodes_) {
    renewed = node.take_renewed() || renewed;
  }
  return renewed;
}

}  // namespace edgestate::mirror
