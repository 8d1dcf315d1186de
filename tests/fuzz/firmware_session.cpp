// An input is what a broker sends to a device. Its first byte says how much comes at a time.

#include <algorithm>
#include <vector>

#include "edgestate/device/session.hpp"
#include "fuzzer.hpp"

namespace edgestate::device {
namespace {

class ScriptedBroker final : public Transport {
 public:
  ScriptedBroker(std::string_view bytes, std::size_t piece) : bytes_(bytes), piece_(piece) {}

  bool is_open() const { return open_; }
  bool has_more() const { return !bytes_.empty(); }
  void send_piece() { ready_ = piece_; }

  bool open() override {
    open_ = true;
    return true;
  }

  void close() override { open_ = false; }

  bool write(std::string_view /*bytes*/) override {
    require(open_, "nothing is written to a closed stream");
    return true;
  }

  std::optional<std::size_t> read(Buffer into) override {
    require(open_, "nothing is read from a closed stream");
    const std::size_t size = bytes_.copy(into.data, std::min(into.size, ready_));
    bytes_.remove_prefix(size);
    ready_ -= size;
    return size;
  }

 private:
  std::string_view bytes_;
  std::size_t piece_;
  std::size_t ready_ = 0;
  bool open_ = false;
};

void take_setpoint(const Desired& desired, void* setpoint) {
  static_cast<Integer*>(setpoint)->set(desired.integer().value_or(0));
}

void run_session(std::string_view bytes, std::size_t piece) {
  // On the heap, so that the sanitizer sees any access past their ends.
  std::vector<char> outgoing(128);
  std::vector<char> incoming(64);
  Publisher publisher("g/a", {outgoing.data(), outgoing.size()});
  Integer setpoint("a", setting(Millis{60'000}));
  publisher.add(setpoint);
  publisher.on_delta(take_setpoint, &setpoint);
  ScriptedBroker broker(bytes, piece);
  Session session(broker, publisher, {incoming.data(), incoming.size()});

  const Millis step{2'000};
  Millis now{};
  for (std::size_t polls = 0; broker.has_more(); ++polls) {
    require(polls <= 32 * bytes.size(), "the session reconnects, and goes on reading");
    broker.send_piece();
    now += step;
    session.poll(now);
    require(!session.is_connected() || broker.is_open(), "a session needs its stream");
  }
  for (int polls = 0; polls < 60; ++polls) {
    now += step;
    session.poll(now);
  }
  require(!session.is_connected(), "a broker that has gone silent is noticed");
}

}  // namespace
}  // namespace edgestate::device

void fuzz(std::string_view input) {
  if (!input.empty()) {
    edgestate::device::run_session(input.substr(1), static_cast<unsigned char>(input[0]) + 1U);
  }
}
