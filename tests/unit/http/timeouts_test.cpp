#include <arpa/inet.h>
#include <doctest/doctest.h>
#include <sys/socket.h>
#include <unistd.h>

#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "gateway/http/transport.hpp"

using namespace edgestate;
using namespace edgestate::http;
using namespace std::chrono_literals;

namespace {

class EndlessBody : public BodyStream {
 public:
  explicit EndlessBody(bool& destroyed) : destroyed_(destroyed) {}
  ~EndlessBody() override { destroyed_ = true; }

  Next fill(std::string& out) override {
    out.append(slice_bytes, 'x');
    return Next::more;
  }

 private:
  bool& destroyed_;
};

/// A server whose every response is endless, and one client that never reads.
class SlowClient {
 public:
  explicit SlowClient(Timeouts timeouts)
      : transport_(loop_, "127.0.0.1", 0,
                   {.screen = [](const Request& /*request*/) { return std::optional<Response>(); },
                    .serve = std::bind_front(&SlowClient::serve, this)},
                   timeouts) {
    const sockaddr_in address{.sin_family = AF_INET,
                              .sin_port = htons(transport_.port()),
                              .sin_addr = {htonl(INADDR_LOOPBACK)}};
    REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }

  ~SlowClient() { close(socket_); }

  bool send_text(std::string_view text) const {
    return send(socket_, text.data(), text.size(), MSG_NOSIGNAL) >= 0;
  }

  bool sees_the_end() const {
    char byte = 0;
    return recv(socket_, &byte, 1, MSG_DONTWAIT) == 0;
  }

  bool response_is_dropped() const { return response_dropped_; }

  /// Runs the server until the condition holds, or for a minute.
  bool comes_to(const std::function<bool()>& condition) {
    bool holds = false;
    std::function<void()> look = [&] {
      holds = condition();
      if (holds) {
        loop_.stop();
      } else {
        loop_.after(20ms, look);
      }
    };
    loop_.post(look);
    loop_.after(1min, [this] { loop_.stop(); });
    loop_.run();
    return holds;
  }

 private:
  void serve(const Request& /*request*/, const Reply& reply) {
    reply->send({.stream = std::make_unique<EndlessBody>(response_dropped_)});
  }

  bool response_dropped_ = false;
  Loop loop_;
  Transport transport_;
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

}  // namespace

TEST_CASE("an idle connection is closed") {
  SlowClient client({.header = 100ms, .body = 1h, .write = 1h});
  CHECK(client.comes_to([&] { return client.sees_the_end(); }));
}

TEST_CASE("a header that drips in is cut off") {
  SlowClient client({.header = 100ms, .body = 1h, .write = 1h});
  client.send_text("GET / HTTP/1.1\r\nX: ");
  CHECK(client.comes_to([&] { return !client.send_text("x"); }));
}

TEST_CASE("a body that drips in is cut off") {
  SlowClient client({.header = 1h, .body = 100ms, .write = 1h});
  client.send_text("PATCH / HTTP/1.1\r\nContent-Length: 100000\r\n\r\n");
  CHECK(client.comes_to([&] { return !client.send_text("x"); }));
}

TEST_CASE("a response that is not read is dropped") {
  SlowClient client({.header = 1h, .body = 1h, .write = 100ms});
  client.send_text("GET / HTTP/1.1\r\n\r\n");
  CHECK(client.comes_to([&] { return client.response_is_dropped(); }));
}
