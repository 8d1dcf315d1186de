#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gateway/decode/discovery/entity.hpp"
#include "gateway/decode/source_plan.hpp"

namespace edgestate::decode::discovery {

/// A field of another source's device. Either name is empty if it cannot be told.
struct Claim {
  std::string device;
  std::string field;
};

/// What other sources make of the topics of one discovered device.
struct Ownership {
  /// By id, the devices that other sources store from these topics, each with the units that the
  /// configs give its fields. Discovery makes a device of its own only if there is none.
  std::map<std::string, Description> owners;
  /// Topics that only look like ESPHome's, each with the field that `esphome` would make of it.
  std::map<std::string, Claim> look_alikes;
};

/// Finds out whether another source would make a field from a topic. It shows a trial message to
/// a decoder of its own, so it needs no list of each preset's topics.
class Owners {
 public:
  Owners(const SourcePlan& plan, const FilterTree& filters);
  ~Owners();
  Owners(const Owners&) = delete;
  Owners& operator=(const Owners&) = delete;

  Ownership ownership_of(const Entities& entities);

 private:
  class Trial;
  /// The keys that a template picks; none if it does more than pick.
  using Keys = std::optional<std::vector<std::string>>;

  std::optional<Claim> claim_by_layout(Levels levels, const Keys& keys) const;
  std::optional<Claim> claim_by_trial(const Route& route, Levels levels, const Keys& keys);

  const SourcePlan& plan_;
  const FilterTree& filters_;
  std::unique_ptr<Trial> trial_;
};

}  // namespace edgestate::decode::discovery
