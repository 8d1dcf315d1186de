#include "gateway/mqtt/handshake.hpp"

#include <random>
#include <utility>

#include <fmt/format.h>

#include "gateway/mqtt/failure.hpp"

namespace edgestate {
namespace {

// Codes in a CONNACK.
constexpr int version_refused_3 = 0x01;
constexpr int version_refused_5 = 0x84;
constexpr int retain_not_supported = 0x9A;
constexpr int qos_not_supported = 0x9B;

constexpr Terms least_terms{.version_5 = false, .qos = 0, .retain = false};

// Connects under a new client id, so that it cannot end the gateway's session or take its messages.
void check_that_a_broker_answers(LinkOptions options, Receiver& receiver, SessionOwner& owner) {
  if (const std::optional<std::string> fault = diagnose_transport(options)) {
    throw SessionError(*fault);
  }
  options.client_id = make_up_client_id();
  options.status_topic.clear();
  options.session_expiry = {};
  if (Session(options, least_terms, receiver, owner).connect() == Session::no_answer) {
    throw SessionError(explain_silence(options));
  }
}

/// Lowers the term that the CONNACK code objects to. A broker that speaks only 3.1.1 has no codes
/// for this, and just hangs up. Returns false if there is nothing left to lower.
bool ask_for_less(Terms& terms, int code) {
  const bool silent = code == Session::no_answer;
  if (terms.version_5 && (silent || code == version_refused_3 || code == version_refused_5)) {
    terms.version_5 = false;
  } else if (terms.qos > 0 && (silent || code == qos_not_supported)) {
    --terms.qos;
  } else if (terms.retain && (silent || code == retain_not_supported)) {
    terms.retain = false;
  } else {
    return false;
  }
  return true;
}

}  // namespace

std::string make_up_client_id() {
  // Within the 23 letters and digits that every broker must accept.
  std::random_device random;
  return fmt::format("edgestate{:08x}{:04x}", random(), random() & 0xFFFFU);
}

std::unique_ptr<Session> open_session(const LinkOptions& options, Receiver& receiver,
                                      SessionOwner& owner) {
  Terms terms{.version_5 = options.version_5, .qos = options.qos};
  // No answer may also mean that the broker was starting, or hung. So the terms are lowered only if
  // a test connection was answered both before and after the attempt that got none.
  bool answered_before = false;
  while (true) {
    auto session = std::make_unique<Session>(options, terms, receiver, owner);
    const int code = session->connect();
    if (code == 0) {
      return session;
    }
    session.reset();
    if (code == Session::no_answer) {
      check_that_a_broker_answers(options, receiver, owner);
      if (!std::exchange(answered_before, true)) {
        continue;
      }
    }
    if (!ask_for_less(terms, code)) {
      throw SessionError(code == Session::no_answer ? explain_hang_up(options)
                                                    : explain_refusal(code, options));
    }
  }
}

}  // namespace edgestate
