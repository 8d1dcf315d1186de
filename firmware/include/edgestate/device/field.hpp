#pragma once

#include <chrono>
#include <cstdint>
#include <string_view>

#include "edgestate/device/text_writer.hpp"

namespace edgestate::device {

/// A span of time, or a point on any millisecond clock. The clock may wrap around.
using Millis = std::chrono::duration<std::uint32_t, std::milli>;

/// How a field is kept fresh at the gateway. Make one with `reading` or `setting`.
struct Freshness {
  Millis resend_period;
  bool stays_true;
};

/// For a measurement. It is resent only as it is measured again, so that a dead sensor goes stale.
/// `ttl` is the field's TTL at the gateway.
constexpr Freshness reading(Millis ttl) {
  return {ttl / 3, false};
}

/// For what holds until it is changed, such as a setpoint. It is resent by the clock.
constexpr Freshness setting(Millis ttl) {
  return {ttl / 3, true};
}

/// A named value that knows when it has to be sent. The name is not copied.
class Field {
 public:
  Field(const Field&) = delete;
  Field& operator=(const Field&) = delete;

 protected:
  constexpr Field(const char* name, Freshness freshness) : name_(name), freshness_(freshness) {}
  ~Field() = default;

  void note_set() { just_set_ = true; }

 private:
  friend class Publisher;

  virtual void write_value(TextWriter& out) const = 0;
  virtual bool differs_from_sent() const = 0;
  virtual void remember_as_sent() = 0;

  void advance_to(Millis now);
  bool is_due() const { return sendable_ && (wanted_ || differs_from_sent()); }
  void mark_sent(Millis now);

  const char* name_;
  Field* next_ = nullptr;
  Freshness freshness_;
  Millis set_at_{};
  Millis sent_at_{};
  bool just_set_ = false;
  /// There is a value, and it is recent enough to be passed off as new.
  bool sendable_ = false;
  /// To be sent even if unchanged.
  bool wanted_ = true;
};

/// A whole number. A change of less than `deadband` waits for the next resend.
class Integer : public Field {
 public:
  constexpr Integer(const char* name, Freshness freshness, std::uint32_t deadband = 0)
      : Field(name, freshness), deadband_(deadband) {}

  void set(std::int64_t value);

 protected:
  std::int64_t value() const { return value_; }

 private:
  void write_value(TextWriter& out) const override;
  bool differs_from_sent() const override;
  void remember_as_sent() override { sent_ = value_; }

  std::uint32_t deadband_;
  std::int64_t value_ = 0;
  std::int64_t sent_ = 0;
};

/// A number rounded to `decimals` places, at most nine. A change of less than `deadband` waits for
/// the next resend.
class Number final : public Integer {
 public:
  constexpr Number(const char* name, Freshness freshness, unsigned decimals, double deadband = 0)
      : Integer(name, freshness, to_steps(deadband, decimals)), decimals_(limited(decimals)) {}

  /// NaN, infinity and what does not fit in 18 digits are no reading: they give false, and change
  /// nothing.
  bool set(double value);

 private:
  static constexpr unsigned limited(unsigned decimals) { return decimals < 9 ? decimals : 9; }

  /// In units of the last decimal place, ready to be cut off to the nearest whole one.
  static constexpr double scaled(double value, unsigned decimals) {
    for (unsigned place = 0; place < limited(decimals); ++place) {
      value *= 10;
    }
    return value < 0 ? value - 0.5 : value + 0.5;
  }

  static constexpr std::uint32_t to_steps(double deadband, unsigned decimals) {
    const double steps = deadband > 0 ? scaled(deadband, decimals) : 0;
    return steps < UINT32_MAX ? static_cast<std::uint32_t>(steps) : UINT32_MAX;
  }

  void write_value(TextWriter& out) const override;

  unsigned decimals_;
};

class Flag final : public Field {
 public:
  constexpr Flag(const char* name, Freshness freshness) : Field(name, freshness) {}

  void set(bool value);

 private:
  void write_value(TextWriter& out) const override;
  bool differs_from_sent() const override { return value_ != sent_; }
  void remember_as_sent() override { sent_ = value_; }

  bool value_ = false;
  bool sent_ = false;
};

/// A string, kept in `storage`.
class Text final : public Field {
 public:
  constexpr Text(const char* name, Freshness freshness, Buffer storage)
      : Field(name, freshness), storage_(storage) {}

  /// Gives false and changes nothing if `value` is too long for the storage, or is not UTF-8.
  bool set(std::string_view value);

 private:
  void write_value(TextWriter& out) const override;
  bool differs_from_sent() const override { return changed_; }
  void remember_as_sent() override { changed_ = false; }

  Buffer storage_;
  std::size_t size_ = 0;
  bool changed_ = false;
};

}  // namespace edgestate::device
