#include "gateway/http/server.hpp"

#include <functional>
#include <stdexcept>
#include <utility>

#include "gateway/http/access.hpp"
#include "gateway/http/routes.hpp"
#include "gateway/http/transport.hpp"

namespace edgestate {

class HttpServer::Impl {
 public:
  Impl(HttpOptions options, Services services)
      : options_(std::move(options)),
        services_(std::move(services)),
        snapshot_waiters_(std::make_shared<http::SnapshotWaiters>(services_.snapshots)),
        transport_(services_.loop, options_.address, options_.port,
                   {.screen = std::bind_front(http::refuse_access, std::cref(options_)),
                    .serve = std::bind_front(&Impl::serve, this)}) {}

  std::shared_ptr<http::EventHub> event_hub() const { return event_hub_.lock(); }

 private:
  void serve(const http::Request& request, const http::Reply& reply) {
    http::dispatch({.request = request,
                    .reply = reply,
                    .now = boot_now(),
                    .options = options_,
                    .services = services_,
                    .snapshot_waiters = *snapshot_waiters_,
                    .event_hub = event_hub_});
  }

  HttpOptions options_;
  Services services_;
  std::shared_ptr<http::SnapshotWaiters> snapshot_waiters_;
  std::weak_ptr<http::EventHub> event_hub_;
  // Last, so that connections and their streams go before what they use.
  http::Transport transport_;
};

HttpServer::HttpServer(HttpOptions options, Services services) {
  if (const auto fault = http::check_exposure(options)) {
    throw std::runtime_error(*fault);
  }
  impl_ = std::make_shared<Impl>(std::move(options), std::move(services));
}

HttpServer::~HttpServer() = default;

void HttpServer::on_unconfirmed(const DeviceView& device, std::span<const std::string> fields) {
  if (const auto hub = impl_->event_hub()) {
    hub->on_unconfirmed(device, fields);
  }
}

}  // namespace edgestate
