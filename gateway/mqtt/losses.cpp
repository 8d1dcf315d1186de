#include "gateway/mqtt/losses.hpp"

#include <utility>

#include <fmt/format.h>

#include "gateway/core/text.hpp"

namespace edgestate {
namespace {

// One hang-up could be chance.
constexpr unsigned hang_ups_of_a_refusal = 2;
constexpr unsigned losses_of_a_pattern = 3;

}  // namespace

Losses::Losses(std::string url, bool id_is_shareable)
    : url_(std::move(url)), id_is_shareable_(id_is_shareable) {}

std::string Losses::note(const Session& session, std::string_view cause, Duration lasted) {
  const bool early = lasted < steady_after;
  early_losses_ = early ? early_losses_ + 1 : 0;
  std::string advice;
  if (const std::string& filter = session.unanswered_filter(); !filter.empty()) {
    ++hang_ups_[filter];
    advice = fmt::format("let this user read {} in the broker's access rules", printable(filter));
  } else if (const std::string last = session.last_publication(); early && !last.empty()) {
    advice = fmt::format(
        "check that the broker's access rules and size limit allow what the gateway publishes "
        "(last, {})",
        last);
  }
  if (!early) {
    // The broker's rules may have been changed with its restart.
    hang_ups_.clear();
  }
  if (id_is_shareable_) {
    advice += advice.empty() ? "" : ", and ";
    advice += "check that no other client has the same mqtt.client_id";
  }
  last_advice_ = advice;
  return fmt::format("lost the broker at {}: {}; reconnecting{}{}", url_, cause,
                     advice.empty() ? "" : ". If this keeps happening, ", advice);
}

std::string Losses::repeated_advice(Duration connected_for) const {
  const bool keeps_ending = early_losses_ >= losses_of_a_pattern && connected_for < steady_after;
  return keeps_ending ? last_advice_ : "";
}

bool Losses::causes_hang_ups(const std::string& filter) const {
  const auto found = hang_ups_.find(filter);
  return found != hang_ups_.end() && found->second >= hang_ups_of_a_refusal;
}

}  // namespace edgestate
