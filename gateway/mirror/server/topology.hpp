#pragma once

#include <cstddef>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/mirror/job.hpp"
#include "gateway/mirror/server/node.hpp"
#include "gateway/mirror/server/slots.hpp"

namespace edgestate::mirror {

/// Which master has which keys. Standalone, Sentinel and cluster modes differ only in where this
/// learns the layout.
class Topology {
 public:
  explicit Topology(const MirrorOptions& options);

  /// Asks for the layout again if it is time to, and looks after each connection. Only this ends
  /// the life of a `Node`.
  void look_after();
  /// Something suggests that the layout has changed.
  void doubt() { doubted_ = true; }

  /// None if no master is known for the key.
  Node* owner_of(std::string_view key) const;
  Node& follow(const Redirect& redirect);
  /// None if it is not a master any more.
  Node* find_master(const ServerAddress& address) const;
  const std::vector<Node*>& masters() const { return masters_; }

  Health health() const;
  /// Whether, since the last call, a master has been replaced or renewed.
  bool take_renewed();

 private:
  struct Range {
    std::size_t first;
    std::size_t last;
    ServerAddress master;
  };
  using Layout = std::vector<Range>;

  void discover();
  bool ask_next_contact();
  Connection& sentinel_at(const ServerAddress& address);
  Layout ask_sentinel(Connection& sentinel) const;
  static Layout ask_cluster(Connection& node, const ServerAddress& address);
  void adopt(const Layout& layout);
  Node& node_at(const ServerAddress& address);

  const MirrorOptions& options_;
  std::list<Node> nodes_;
  std::vector<Node*> masters_;
  /// By slot.
  std::vector<Node*> owners_;
  bool all_slots_owned_ = false;
  /// Where redirects have led since the layout was last adopted.
  std::vector<Node*> followed_;

  /// Whom to ask for the layout, in turn.
  std::vector<ServerAddress> contacts_;
  std::size_t next_contact_ = 0;
  /// Kept open, since a TLS handshake for each question would be most of an idle site's traffic.
  std::optional<Connection> sentinel_;
  ServerAddress sentinel_address_;
  std::string discovery_problem_;
  BootTime last_discovery_ = BootTime::min();
  bool doubted_ = false;
  bool masters_changed_ = false;
};

}  // namespace edgestate::mirror
