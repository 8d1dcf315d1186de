#pragma once

#include <memory>

#include "gateway/http/http_options.hpp"
#include "gateway/http/services.hpp"

namespace edgestate {

/// Serves the API and the status page on the loop, until it is destroyed.
class HttpServer {
 public:
  /// Binds the address. Throws `std::runtime_error` with the cause and the fix in one line.
  HttpServer(HttpOptions options, Services services);
  ~HttpServer();
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;

  /// Tells the clients of the event stream.
  void on_unconfirmed(const DeviceView& device, std::span<const std::string> fields);

 private:
  class Impl;
  std::shared_ptr<Impl> impl_;
};

}  // namespace edgestate
