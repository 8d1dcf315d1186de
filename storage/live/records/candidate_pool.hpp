#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

#include "storage/live/memory/block_pool.hpp"

namespace edgestate::live {

/// The 16 best devices to evict that sampling has come across. It lasts from one eviction to the
/// next, which is what brings five samples close to exact LRU.
///
/// `idleness` maps a use stamp to a number that is higher for a better victim.
class CandidatePool {
 public:
  struct Candidate {
    Ref record = no_ref;
    /// The record's use stamp when it was sampled. If it differs later, the device was used since.
    std::uint32_t use_stamp = 0;
  };

  template <typename Idleness>
  void offer(Candidate candidate, Idleness idleness) {
    forget(candidate.record);
    if (size_ < slots_.size()) {
      slots_[size_++] = candidate;
      return;
    }
    Candidate& busiest = *std::ranges::min_element(slots_, {}, by_stamp(idleness));
    if (idleness(candidate.use_stamp) > idleness(busiest.use_stamp)) {
      busiest = candidate;
    }
  }

  template <typename Idleness>
  std::optional<Candidate> take_idlest(Idleness idleness) {
    if (size_ == 0) {
      return std::nullopt;
    }
    const Candidate idlest = *std::ranges::max_element(candidates(), {}, by_stamp(idleness));
    forget(idlest.record);
    return idlest;
  }

  /// Call it when a record moves or is removed, as its `Ref` is then invalid.
  void forget(Ref record) {
    for (std::size_t i = 0; i < size_; ++i) {
      if (slots_[i].record == record) {
        slots_[i] = slots_[--size_];
        return;
      }
    }
  }

  std::span<const Candidate> candidates() const { return {slots_.data(), size_}; }

 private:
  template <typename Idleness>
  static auto by_stamp(Idleness idleness) {
    return [idleness](const Candidate& candidate) {
      return idleness(candidate.use_stamp);
    };
  }

  std::array<Candidate, 16> slots_{};
  std::size_t size_ = 0;
};

}  // namespace edgestate::live
