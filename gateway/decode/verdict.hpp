#pragma once

#include <cstdint>
#include <exception>
#include <string_view>

#include "storage/live/evidence.hpp"

namespace edgestate {

/// What became of a message.
struct Verdict {
  enum class Kind : std::uint8_t {
    applied,
    /// Its source does not take it as state, availability or metadata.
    ignored,
    /// No source takes its topic.
    unclaimed,
    // The rest are rejections.
    damaged,
    over_limit,
    no_room,
  };

  Kind kind = Kind::applied;
  /// Why it was not applied, as a phrase for people. Static text.
  std::string_view cause;

  bool applied() const { return kind == Kind::applied; }
  bool rejected() const { return kind >= Kind::damaged; }
};

namespace decode {

inline Verdict ignored(std::string_view cause) {
  return {Verdict::Kind::ignored, cause};
}

inline Verdict verdict_of(Outcome outcome) {
  switch (outcome) {
    case Outcome::applied:
      return {};
    case Outcome::bad_id:
      return {Verdict::Kind::damaged, describe(outcome)};
    case Outcome::store_full:
    case Outcome::group_full:
      return {Verdict::Kind::no_room, describe(outcome)};
    default:
      return {Verdict::Kind::over_limit, describe(outcome)};
  }
}

/// Ends the decoding of a message from any depth. Thrown only before anything of it is stored.
struct Rejection : std::exception {
  explicit Rejection(std::string_view cause, Verdict::Kind kind = Verdict::Kind::damaged)
      : verdict{kind, cause} {}
  explicit Rejection(Outcome outcome) : verdict(verdict_of(outcome)) {}

  Verdict verdict;
};

}  // namespace decode
}  // namespace edgestate
