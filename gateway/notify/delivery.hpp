#pragma once

#include <functional>
#include <future>
#include <string>

#include "gateway/client/http_client.hpp"
#include "storage/live/time.hpp"

namespace edgestate::notify {

/// How one attempt ended.
struct DeliveryResult {
  /// Empty for a success. It holds nothing of the URL, the token or the answer's body.
  std::string error;
  /// The receiver refused this very content, so sending it again is unlikely to help.
  bool content_refused = false;
  Duration retry_after{};
};

/// Makes the request on a detached thread, since a name lookup cannot be interrupted and must not
/// hold up a shutdown. `make_request` is called on that thread.
std::future<DeliveryResult> start_delivery(client::Endpoint endpoint,
                                           std::function<client::HttpRequest()> make_request);

inline bool has_ended(const std::future<DeliveryResult>& attempt) {
  return attempt.valid() && attempt.wait_for(Duration{}) == std::future_status::ready;
}

}  // namespace edgestate::notify
