#include "gateway/http/transport.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <list>
#include <memory>
#include <set>
#include <string>

#include "sockets.hpp"

using namespace edgestate;
using namespace edgestate::http;
using namespace edgestate::testing;
using namespace std::chrono_literals;

namespace {

struct Bodies {
  /// A scan that finds nothing makes empty slices.
  std::size_t slice_size = BodyStream::slice_bytes;
  std::set<const BodyStream*> filled;
  int dropped = 0;
};

class EndlessBody : public BodyStream {
 public:
  explicit EndlessBody(Bodies& bodies) : bodies_(bodies) {}
  ~EndlessBody() override { ++bodies_.dropped; }

  Next fill(std::string& out) override {
    bodies_.filled.insert(this);
    out.append(bodies_.slice_size, 'x');
    return Next::more;
  }

 private:
  Bodies& bodies_;
};

/// Its every response is endless.
struct Server {
  explicit Server(Timeouts timeouts)
      : transport(loop, "127.0.0.1", 0, {let_in, std::bind_front(&Server::serve, this)}, timeouts) {
  }

  void serve(const Request& /*request*/, const Reply& reply) {
    reply->send({.stream = std::make_unique<EndlessBody>(bodies)});
  }

  /// Runs until the condition holds, or for a minute. With no pause it looks in every round.
  bool comes_to(const std::function<bool()>& condition, Duration pause = 20ms) {
    bool holds = false;
    std::function<void()> look = [&] {
      holds = condition();
      if (holds) {
        loop.stop();
      } else if (pause == 0ms) {
        loop.post(look);
      } else {
        loop.after(pause, look);
      }
    };
    loop.post(look);
    loop.after(1min, [this] { loop.stop(); });
    loop.run();
    return holds;
  }

  Bodies bodies;
  Loop loop;
  Transport transport;
};

}  // namespace

TEST_CASE("an idle connection is closed") {
  Server server({.header = 100ms, .body = 1h, .write = 1h});
  const RawClient client(server.transport.port());
  CHECK(server.comes_to([&] { return client.sees_the_end(); }));
}

TEST_CASE("a header that drips in is cut off") {
  Server server({.header = 100ms, .body = 1h, .write = 1h});
  const RawClient client(server.transport.port());
  client.send_text("GET / HTTP/1.1\r\nX: ");
  CHECK(server.comes_to([&] { return !client.send_text("x"); }));
}

TEST_CASE("a body that drips in is cut off") {
  Server server({.header = 1h, .body = 100ms, .write = 1h});
  const RawClient client(server.transport.port());
  client.send_text("PATCH / HTTP/1.1\r\nContent-Length: 100000\r\n\r\n");
  CHECK(server.comes_to([&] { return !client.send_text("x"); }));
}

TEST_CASE("a response that is not read is dropped") {
  Server server({.header = 1h, .body = 1h, .write = 100ms});
  const RawClient client(server.transport.port());
  client.send_text("GET / HTTP/1.1\r\n\r\n");
  CHECK(server.comes_to([&] { return server.bodies.dropped == 1; }));
}

TEST_CASE("every stream gets turns, and other work never waits for more than one") {
  Server server({});
  server.bodies.slice_size = 0;
  std::list<RawClient> clients;
  for (int i = 0; i < 20; ++i) {
    clients.emplace_back(server.transport.port()).send_text("GET / HTTP/1.1\r\n\r\n");
  }
  std::set<const BodyStream*> served;
  std::size_t most_in_a_round = 0;
  const auto all_are_served = [&] {
    most_in_a_round = std::max(most_in_a_round, server.bodies.filled.size());
    served.merge(server.bodies.filled);
    server.bodies.filled.clear();
    return served.size() == clients.size();
  };
  CHECK(server.comes_to(all_are_served, 0ms));
  CHECK(most_in_a_round == 1);
}
