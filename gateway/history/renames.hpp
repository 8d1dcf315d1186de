#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "storage/snapshot/records.hpp"

namespace edgestate::history {

/// The ids that devices had before they were renamed. An entry is saved under the id that its
/// device had at its date, so a rename rewrites nothing. All dates are saved ones.
class Renames {
 public:
  /// The present id of the device that had `id` at that date.
  std::string_view present_id(std::string_view id, WallTime at) const;
  /// The id that the device had at that date.
  std::string_view id_at(std::string_view id, WallTime at) const;
  /// `id`, and each id that its device has had.
  std::vector<std::string> all_ids(std::string_view id) const;

  void load(const Records& records);
  void add(Records& records, std::string_view from, std::string_view to, WallTime at);

 private:
  struct Link {
    WallTime until;
    std::string id;
  };
  using Links = std::multimap<std::string, Link, std::less<>>;

  static std::string_view follow(const Links& links, std::string_view id, WallTime at);
  void link(std::string_view from, std::string_view to, WallTime at);

  /// From each former id to the present one, and back.
  Links to_present_;
  Links to_former_;
};

}  // namespace edgestate::history
