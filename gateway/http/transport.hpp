#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "gateway/core/loop.hpp"
#include "gateway/http/exchange.hpp"

namespace edgestate::http {

inline constexpr std::size_t max_connections = 256;

struct Timeouts {
  /// From connecting, or the last response, to the end of a request's header.
  Duration header = std::chrono::seconds{15};
  Duration body = std::chrono::seconds{30};
  /// For the client to take a whole response, or one slice of a stream.
  Duration write = std::chrono::seconds{30};
};

struct Handlers {
  /// May refuse a request by its header, before any memory goes to its body.
  std::function<std::optional<Response>(const Request&)> screen;
  /// May throw `Problem`. The request lasts only for the call.
  std::function<void(const Request&, const Reply&)> serve;
};

/// Speaks HTTP/1.1 on the loop, in bounded memory. Knows nothing of routes.
class Transport {
 public:
  /// Throws `std::runtime_error` with the cause and the fix.
  Transport(Loop& loop, const std::string& address, std::uint16_t port, Handlers handlers,
            Timeouts timeouts = {});
  /// Closes every connection and destroys every stream.
  ~Transport();  // NOLINT(bugprone-exception-escape)
  Transport(const Transport&) = delete;
  Transport& operator=(const Transport&) = delete;

  std::uint16_t port() const;

  struct Listener;

 private:
  std::shared_ptr<Listener> listener_;
};

}  // namespace edgestate::http
