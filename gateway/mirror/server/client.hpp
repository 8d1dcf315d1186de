#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "gateway/mirror/job.hpp"
#include "gateway/mirror/server/topology.hpp"

namespace edgestate::mirror {

/// Runs jobs against the servers, with one pipeline to each master. It blocks.
class Client {
 public:
  /// Keeps a reference to the options.
  explicit Client(const MirrorOptions& options);

  /// Fills in the result of each write, and the report.
  void run(Job& job);

 private:
  struct Attempt {
    Write* write;
    Node* node;
    /// Whether it follows an ASK.
    bool asking = false;
    Encoded encoded;
  };

  void write_all(Job& job);
  void send_to(Node& node, std::vector<Attempt>& attempts);
  /// Reads the replies to one attempt. Returns the first error among them, or else sets its result.
  static std::string read_replies(Connection& connection, const Attempt& attempt);
  void handle_error(const Attempt& attempt, const std::string& error, Job& job,
                    std::vector<Attempt>& again);
  void list_page(Listing listing, Report& report);
  void list_statuses(StatusJob& job);
  std::string_view key_of(const Write& write);

  const MirrorOptions& options_;
  std::string key_prefix_;
  std::string key_;
  Topology topology_;

  /// The masters whose keys are still to be listed; the last is at `cursor_`.
  std::vector<ServerAddress> unlisted_;
  std::string cursor_;
};

}  // namespace edgestate::mirror
