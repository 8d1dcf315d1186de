#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "arguments.hpp"

namespace edgestate::bench {

struct Field {
  std::string name;
  std::string json;
};

struct Report {
  std::string group;
  std::string name;
  std::vector<Field> fields;

  std::string id() const { return group + '/' + name; }
  std::string native_topic() const { return "devices/" + id() + "/state"; }
  std::string payload() const;
};

/// An endless, repeatable sequence of reports, the same for the gateway and its peers.
///
/// Its arguments are `fleet`, `devices` and `prefix`, which starts each group's name. Each run of
/// `devices` reports visits every device once, in a scattered order. The fleets:
///
///     uniform  the same ten fields on every device, all in every report
///     mixed    500 models of 3 to 24 fields out of 300, with strings; about a third of a
///              device's fields in each report after its first
///     churn    sizes that change every 200,000 reports, and field names that never repeat
///     wide     `fields` numbers on every device, and one of them in each report after its first
class Workload {
 public:
  explicit Workload(const Arguments& arguments);

  std::uint64_t devices() const { return devices_; }
  Report report(std::uint64_t index) const;

 private:
  std::string fleet_;
  std::string prefix_;
  std::uint64_t devices_;
  std::uint64_t wide_fields_;
};

}  // namespace edgestate::bench
