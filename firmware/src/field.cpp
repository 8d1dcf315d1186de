#include "edgestate/device/field.hpp"

#include <algorithm>

#include "utf8.hpp"

namespace edgestate::device {

// Each conclusion is kept in a flag, so that the clock's wrapping cannot undo it.
void Field::advance_to(Millis now) {
  const bool is_current = just_set_ || freshness_.stays_true;
  if (just_set_) {
    just_set_ = false;
    set_at_ = now;
    sendable_ = true;
  }
  if (is_current) {
    wanted_ = wanted_ || now - sent_at_ >= freshness_.resend_period;
  } else if (now - set_at_ >= freshness_.resend_period) {
    sendable_ = false;
    wanted_ = true;
  }
}

void Field::mark_sent(Millis now) {
  remember_as_sent();
  sent_at_ = now;
  wanted_ = false;
}

void Integer::set(std::int64_t value) {
  value_ = value;
  note_set();
}

void Integer::write_value(TextWriter& out) const {
  out.put_decimal(value_, 0);
}

bool Integer::differs_from_sent() const {
  const std::uint64_t distance = static_cast<std::uint64_t>(std::max(value_, sent_)) -
                                 static_cast<std::uint64_t>(std::min(value_, sent_));
  return distance > 0 && distance >= deadband_;
}

bool Number::set(double value) {
  constexpr double limit = 1e18;
  const double steps = scaled(value, decimals_);
  const bool in_range = steps > -limit && steps < limit;
  if (in_range) {
    Integer::set(static_cast<std::int64_t>(steps));
  }
  return in_range;
}

void Number::write_value(TextWriter& out) const {
  out.put_decimal(value(), decimals_);
}

void Flag::set(bool value) {
  value_ = value;
  note_set();
}

void Flag::write_value(TextWriter& out) const {
  out.put(value_ ? "true" : "false");
}

bool Text::set(std::string_view value) {
  if (value.size() > storage_.size || !is_utf8(value)) {
    return false;
  }
  if (value != std::string_view(storage_.data, size_)) {
    std::copy(value.begin(), value.end(), storage_.data);
    size_ = value.size();
    changed_ = true;
  }
  note_set();
  return true;
}

void Text::write_value(TextWriter& out) const {
  out.put_quoted({storage_.data, size_});
}

}  // namespace edgestate::device
