#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "storage/live/time.hpp"

// What the store's thread hands to the thread that talks to the servers, and gets back.

namespace edgestate::mirror {

struct Field {
  std::string name;
  /// Empty leaves the value on the server as it is, and only moves its deadline.
  std::string json;
  BootTime deadline;
};

enum class Result : std::uint8_t {
  /// Refused, never sent, or never answered.
  failed,
  done,
  /// The hash on the server was not what a partial write assumed, so it must be written whole.
  differs,
};

enum class Target : std::uint8_t {
  /// The hash of one device's readings.
  readings,
  /// The site's hash of statuses, whose fields are device ids and have no deadline. An audit of it
  /// asks whether its one field is there.
  statuses,
  /// The key of the gateway that `Write::device` names. Its one field is the value.
  gateway,
};

/// One atomic change to one key.
struct Write {
  Target target = Target::readings;
  std::string device;
  /// Replaces the hash. With no fields, deletes it.
  bool whole = false;
  /// Those with the same deadline are adjacent.
  std::vector<Field> fields;
  std::vector<std::string> removed;
  /// How many fields the hash has afterwards, and the earliest of all their deadlines.
  std::size_t length = 0;
  BootTime earliest = BootTime::max();
  /// Every field expires at `earliest`, so the deadline is set on the key even where fields could
  /// have their own. Renewing it then names no field.
  bool expires_as_one = false;
  /// Not due to any change: it checks that the server still has the hash.
  bool is_audit = false;

  Result result = Result::failed;
};

/// A step in listing the site's keys on the servers.
enum class Listing : std::uint8_t { none, first_page, next_page };

/// Where the connections stand.
struct Health {
  /// Whether any master is connected, and whether all are.
  bool reachable = false;
  bool connected = false;
  bool field_ttls = false;
  /// Why not all are connected.
  std::string problem;
};

struct Report {
  Health health;
  /// A server is new, has been away or has had its clock set: nothing is known of what it holds.
  bool renewed = false;
  /// Why a server refused a command, if one did.
  std::string refusal;

  /// Device ids from the page that was asked for.
  std::vector<std::string> listed;
  bool listing_ended = false;
  bool listing_failed = false;
};

/// A part of the site's hash of statuses.
struct StatusPage {
  /// Device ids and their JSON.
  std::vector<std::pair<std::string, std::string>> entries;
  /// "0" after the last page.
  std::string next_cursor;
};

/// The part of a job that keeps the status keys. It fails or succeeds apart from the readings.
struct StatusJob {
  std::vector<Write> writes;
  /// Asks for the page at this cursor.
  std::optional<std::string> cursor;

  /// None if it was not asked for, or that failed.
  std::optional<StatusPage> page;
  std::string refusal;

  bool empty() const { return writes.empty() && !cursor; }
};

struct Job {
  std::vector<Write> writes;
  /// Roughly what `writes` takes in memory.
  std::size_t bytes = 0;
  Listing listing = Listing::none;

  StatusJob status;

  Report report;

  bool empty() const { return writes.empty() && listing == Listing::none && status.empty(); }
};

}  // namespace edgestate::mirror
