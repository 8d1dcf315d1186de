#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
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
  /// The hash was not what a partial write took it for, so the device must be written whole.
  differs,
};

/// One atomic change to one device's hash.
struct Write {
  std::string device;
  /// Replaces the hash. With no fields, deletes it.
  bool whole = false;
  /// Those with the same deadline are adjacent.
  std::vector<Field> fields;
  std::vector<std::string> removed;
  /// How many fields the hash has afterwards, and the earliest of all their deadlines.
  std::size_t length = 0;
  BootTime earliest = BootTime::max();
  /// Every field goes at `earliest`, so the key carries that deadline even where fields could. Its
  /// renewal then names no field.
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

struct Job {
  std::vector<Write> writes;
  /// Roughly what `writes` takes in memory.
  std::size_t bytes = 0;
  Listing listing = Listing::none;

  Report report;

  bool empty() const { return writes.empty() && listing == Listing::none; }
};

}  // namespace edgestate::mirror
