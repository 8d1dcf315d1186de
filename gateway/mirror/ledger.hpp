#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

namespace edgestate::mirror {

/// Which keys are this gateway's own.
///
/// Several gateways may share a site, and a key says nothing of who wrote it. So a gateway deletes
/// only what its ledger knows. An id takes a 64-bit fingerprint here, however long it is.
class Ledger {
 public:
  explicit Ledger(std::uint64_t seed);
  ~Ledger();
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;

  /// The device's key may be on the server from now on. `digest` sums up what was written there.
  void claim(std::string_view device, std::uint32_t digest = 0);
  /// None unless it is held.
  std::optional<std::uint32_t> digest_of(std::string_view device) const;
  bool holds(std::string_view device) const { return digest_of(device).has_value(); }

  /// The key should be gone. It is remembered for a while, since the deletion can get lost on its
  /// way, in a failover, or to a server that loads an older dump. At least as many are remembered
  /// as were ever held at once, so deleting every device during an outage forgets none.
  void retire(std::string_view device);
  /// Stops holding the device, without remembering it as retired.
  void forget(std::string_view device);
  bool is_retired(std::string_view device) const;
  bool any_retired() const;
  /// Forgets what was retired before the previous call.
  void age();

 private:
  class Fingerprints;

  std::uint64_t fingerprint(std::string_view device) const;

  std::uint64_t seed_;
  // NOLINTNEXTLINE(modernize-use-default-member-init): its first value is private to ledger.cpp
  std::size_t generation_size_;
  std::unique_ptr<Fingerprints> held_;
  std::unique_ptr<Fingerprints> retired_;
  std::unique_ptr<Fingerprints> retired_earlier_;
};

}  // namespace edgestate::mirror
