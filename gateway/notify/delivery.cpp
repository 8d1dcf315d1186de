#include "gateway/notify/delivery.hpp"

#include <system_error>
#include <thread>
#include <utility>

#include <fmt/core.h>

namespace edgestate::notify {
namespace {

std::string_view advice_for(unsigned status) {
  if (status / 100 == 3) {
    return "; redirects are not followed, so give the final URL";
  }
  if (status == 401 || status == 403) {
    return "; check the token";
  }
  if (status == 400 || status == 404 || status == 405) {
    return "; check the URL and the format";
  }
  return "";
}

DeliveryResult deliver(const client::Endpoint& endpoint, client::HttpRequest request) {
  request.headers_only = true;
  try {
    const client::HttpResponse response = client::fetch(endpoint, request);
    if (response.ok()) {
      return {};
    }
    const unsigned status = response.status;
    return {.error = fmt::format("it answered HTTP {}{}", status, advice_for(status)),
            .content_refused = status == 400 || status == 413 || status == 422,
            .retry_after = response.retry_after};
  } catch (const std::exception& error) {
    return {.error = error.what()};
  }
}

}  // namespace

std::future<DeliveryResult> start_delivery(client::Endpoint endpoint,
                                           std::function<client::HttpRequest()> make_request) {
  const auto result = std::make_shared<std::promise<DeliveryResult>>();
  std::future<DeliveryResult> future = result->get_future();
  try {
    std::thread([result, to = std::move(endpoint), make = std::move(make_request)] {
      result->set_value(deliver(to, make()));
    }).detach();
  } catch (const std::system_error& error) {
    result->set_value({.error = fmt::format("cannot start a thread: {}", error.what())});
  }
  return future;
}

}  // namespace edgestate::notify
