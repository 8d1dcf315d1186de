#include "gateway/control/refusal.hpp"

#include "gateway/core/text.hpp"

namespace edgestate::control {
namespace {

Refusal::Kind kind_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::store_full:
    case Outcome::group_full:
      return Refusal::Kind::full;
    case Outcome::bad_id:
      return Refusal::Kind::malformed;
    default:
      return Refusal::Kind::too_large;
  }
}

}  // namespace

Refusal::Refusal(Outcome outcome) : Refusal(kind_of(outcome), std::string(describe(outcome))) {}

Refusal::Refusal(const SnapshotFailure& failure)
    : Refusal(failure.disk_full ? Kind::full : Kind::disk_failed,
              "not done, as it cannot be saved: " + printable(failure.cause, 1024)) {}

}  // namespace edgestate::control
