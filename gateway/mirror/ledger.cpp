#include "gateway/mirror/ledger.hpp"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

namespace edgestate::mirror {
namespace {

constexpr std::size_t least_generation_size = 32'768;

}  // namespace

/// A map in many parts, so that growing one does not hold up the store's thread.
class Ledger::Fingerprints {
 public:
  void insert(std::uint64_t print, std::uint32_t digest = 0) {
    size_ += parts_[part_of(print)].insert_or_assign(print, digest).second ? 1 : 0;
  }
  std::optional<std::uint32_t> find(std::uint64_t print) const {
    const auto& part = parts_[part_of(print)];
    const auto found = part.find(print);
    return found == part.end() ? std::nullopt : std::optional(found->second);
  }
  void erase(std::uint64_t print) { size_ -= parts_[part_of(print)].erase(print); }
  bool contains(std::uint64_t print) const { return parts_[part_of(print)].contains(print); }
  std::size_t size() const { return size_; }

 private:
  static constexpr std::size_t part_count = 64;

  static std::size_t part_of(std::uint64_t print) {
    return static_cast<std::size_t>(print % part_count);
  }

  std::array<boost::unordered_flat_map<std::uint64_t, std::uint32_t>, part_count> parts_;
  std::size_t size_ = 0;
};

Ledger::Ledger(std::uint64_t seed)
    : seed_(seed),
      generation_size_(least_generation_size),
      held_(std::make_unique<Fingerprints>()),
      retired_(std::make_unique<Fingerprints>()),
      retired_earlier_(std::make_unique<Fingerprints>()) {}

Ledger::~Ledger() = default;

std::uint64_t Ledger::fingerprint(std::string_view device) const {
  return XXH64(device.data(), device.size(), seed_);
}

void Ledger::claim(std::string_view device, std::uint32_t digest) {
  held_->insert(fingerprint(device), digest);
  generation_size_ = std::max(generation_size_, held_->size());
}

std::optional<std::uint32_t> Ledger::digest_of(std::string_view device) const {
  return held_->find(fingerprint(device));
}

void Ledger::retire(std::string_view device) {
  if (retired_->size() >= generation_size_) {
    age();
  }
  const std::uint64_t print = fingerprint(device);
  held_->erase(print);
  retired_->insert(print);
}

void Ledger::forget(std::string_view device) {
  held_->erase(fingerprint(device));
}

bool Ledger::is_retired(std::string_view device) const {
  const std::uint64_t print = fingerprint(device);
  return !held_->contains(print) &&
         (retired_->contains(print) || retired_earlier_->contains(print));
}

bool Ledger::any_retired() const {
  return retired_->size() + retired_earlier_->size() > 0;
}

void Ledger::age() {
  retired_earlier_ = std::exchange(retired_, std::make_unique<Fingerprints>());
}

}  // namespace edgestate::mirror
