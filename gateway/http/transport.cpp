#include "gateway/http/transport.hpp"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <deque>
#include <iterator>
#include <set>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>

#include "gateway/core/message.hpp"
#include "gateway/core/text.hpp"
#include "gateway/http/byte_budget.hpp"
#include "gateway/http/framing.hpp"

namespace edgestate::http {
namespace {

namespace asio = boost::asio;
namespace wire = boost::beast::http;
using namespace std::chrono_literals;
using asio::ip::tcp;
using boost::system::error_code;
using std::chrono::steady_clock;
using Executor = asio::io_context::executor_type;
using Socket = asio::basic_stream_socket<tcp, Executor>;
using Parser = wire::request_parser<wire::string_body>;

constexpr std::size_t header_bytes = std::size_t{16} << 10;
// A header field takes far more memory than its bytes on the wire.
constexpr std::ptrdiff_t max_header_fields = 100;
constexpr std::size_t header_read_bytes = 2048;
// Left alone, the kernel queues megabytes for each client that has stopped reading.
constexpr int send_buffer_bytes = 128 << 10;
// Connections past the limit that are kept just long enough to be told so.
constexpr std::size_t max_refusals = 64;
constexpr std::size_t budget_bytes = std::size_t{8} << 20;
// Room for a slice and the ordinary item that takes it over its size.
constexpr std::size_t slice_capacity = BodyStream::slice_bytes + (std::size_t{8} << 10);
constexpr auto stream_turn = 300us;
constexpr Duration linger_time = 2s;

class Connection;

Response busy(std::string_view detail) {
  Response response = problem(503, detail);
  response.headers.emplace_back("Retry-After", "1");
  return response;
}

// Assigning an empty string would keep the memory.
void release(std::string& text) {
  std::string().swap(text);
}

Request request_from(const Parser::value_type& message) {
  Request request;
  request.method = message.method() == wire::verb::head ? "GET" : message.method_string();
  parse_target(message.target(), request);
  for (const auto& field : message) {
    std::string& value = request.headers[lower_case(field.name_string())];
    value += value.empty() ? "" : ", ";
    value += std::string_view(field.value());
  }
  return request;
}

}  // namespace

struct Transport::Listener : std::enable_shared_from_this<Listener> {
  Listener(Loop& its_loop, Handlers its_handlers, Timeouts its_timeouts)
      : loop(its_loop),
        acceptor(its_loop.context().get_executor()),
        handlers(std::move(its_handlers)),
        timeouts(its_timeouts) {}

  void accept();
  void adopt(Socket socket);
  /// Streams share one place in the loop's queue, so that many streams delay MQTT messages no more
  /// than one stream does.
  void queue_turn(Loop::Task turn);
  void post_next_turn();

  Loop& loop;
  asio::basic_socket_acceptor<tcp, Executor> acceptor;
  Handlers handlers;
  Timeouts timeouts;
  std::set<Connection*> served;
  std::set<Connection*> refused;
  /// At most one for each connection. The first is posted or running.
  std::deque<Loop::Task> turns;
  ByteBudget request_budget{.free_bytes = header_bytes, .most_bytes = budget_bytes};
  ByteBudget response_budget{.free_bytes = slice_capacity, .most_bytes = budget_bytes};
};

namespace {

/// One client: reads a request, has it served, writes the response, and starts again. Its pending
/// operations keep it alive.
class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(std::shared_ptr<Transport::Listener> listener, Socket socket)
      : listener_(std::move(listener)),
        socket_(std::move(socket)),
        deadline_(socket_.get_executor()),
        request_claim_(listener_->request_budget),
        response_claim_(listener_->response_budget) {}

  ~Connection() { leave_listener(); }

  void read_header() {
    framing_ = {};
    parser_.emplace();
    parser_->header_limit(header_bytes);
    parser_->body_limit(max_payload_bytes);
    header_parsed_ = 0;
    expire_after(listener_->timeouts.header);
    parse_header();
  }

  /// Answers without reading the rest of the request, so the connection cannot be used again.
  void refuse(Response response) {
    framing_.keep_alive = false;
    respond(std::move(response));
  }

  void close() {
    error_code ignored;
    socket_.close(ignored);
    deadline_.cancel();
    leave_listener();
    stream_.reset();
    awaited_ = nullptr;
    if (const auto gone = std::exchange(gone_, nullptr)) {
      gone();
    }
  }

 private:
  using Step = void (Connection::*)();

  /// The completion handler of every operation. Being one type, it is compiled once.
  struct Continuation {
    std::shared_ptr<Connection> connection;
    Step step;
    bool brings_input = false;

    void operator()(error_code error = {}, std::size_t bytes = 0) const {
      if (brings_input) {
        connection->input_.commit(bytes);
      }
      connection->resume(step, error);
    }
  };

  class Answer : public Responder {
   public:
    explicit Answer(std::weak_ptr<Connection> connection) : connection_(std::move(connection)) {}

    void send(Response response) override {
      if (const auto connection = waiting()) {
        connection->respond(std::move(response));
      }
    }

    void on_gone(std::function<void()> gone) override {
      if (const auto connection = waiting()) {
        connection->gone_ = std::move(gone);
      }
    }

   private:
    std::shared_ptr<Connection> waiting() const {
      auto connection = connection_.lock();
      return connection && connection->awaited_.get() == this ? connection : nullptr;
    }

    std::weak_ptr<Connection> connection_;
  };

  Continuation then(Step step) { return {shared_from_this(), step}; }

  void resume(Step step, error_code error) {
    if (!socket_.is_open()) {
      return;
    }
    try {
      if (error) {
        close();
      } else {
        (this->*step)();
      }
    } catch (const std::exception& failure) {
      spdlog::error("dropped an HTTP connection: {}", printable(failure.what()));
      close();
    }
  }

  std::size_t input_room() const { return input_.max_size() - input_.size(); }

  void receive(std::size_t most_bytes, Step next) {
    socket_.async_read_some(input_.prepare(std::min(most_bytes, input_room())),
                            Continuation{shared_from_this(), next, true});
  }

  void refuse_unparsed(error_code error) {
    refuse(error == wire::error::body_limit
               ? problem(413, "the body is over the limit of 1 MiB")
               : problem(400, "the request is not valid HTTP: " + error.message()));
  }

  void leave_listener() {
    listener_->served.erase(this);
    listener_->refused.erase(this);
  }

  void expire_after(Duration time) {
    deadline_.expires_after(time);
    deadline_.async_wait([self = shared_from_this()](error_code error) {
      // A wait that had already ended cannot be cancelled, so look at the deadline as it is now.
      if (!error && self->deadline_.expiry() <= steady_clock::now()) {
        self->close();
      }
    });
  }

  void expire_never() { deadline_.expires_at(steady_clock::time_point::max()); }

  // Beast's own limit holds for each piece of a header, so one sent line by line would escape it.
  void parse_header() {
    error_code error;
    const std::size_t parsed = parser_->put(input_.data(), error);
    input_.consume(parsed);
    header_parsed_ += parsed;
    const bool incomplete = error == wire::error::need_more;
    const std::size_t least_size = header_parsed_ + (incomplete ? input_.size() + 1 : 0);
    const auto& fields = parser_->get();
    if (error == wire::error::header_limit || least_size > header_bytes ||
        std::distance(fields.begin(), fields.end()) > max_header_fields) {
      refuse(problem(431, "the request's header is over the limit of 16 KiB or 100 fields"));
    } else if (incomplete) {
      receive(header_read_bytes, &Connection::parse_header);
    } else if (error) {
      refuse_unparsed(error);
    } else {
      parser_->eager(true);
      on_header();
    }
  }

  void on_header() {
    const auto& message = parser_->get();
    framing_ = {.head_only = message.method() == wire::verb::head,
                .chunks = message.version() >= 11,
                .keep_alive = message.keep_alive()};
    std::optional<Response> refusal;
    try {
      request_ = request_from(message);
      refusal = listener_->handlers.screen(request_);
    } catch (const Problem& failure) {
      refusal = failure.response();
    }
    if (refusal) {
      refuse(std::move(*refusal));
      return;
    }
    expire_after(listener_->timeouts.body);
    if (framing_.chunks && lower_case(request_.header("expect").value_or("")) == "100-continue") {
      output_ = "HTTP/1.1 100 Continue\r\n\r\n";
      asio::async_write(socket_, asio::buffer(output_), then(&Connection::read_body));
    } else {
      read_body();
    }
  }

  bool claim_body() {
    const auto declared = static_cast<std::size_t>(parser_->content_length().value_or(0));
    return request_claim_.resize(std::max(declared, parser_->get().body().capacity()));
  }

  void read_body() {
    error_code error;
    if (!parser_->is_done() && input_.size() > 0) {
      input_.consume(parser_->put(input_.data(), error));
    }
    if (error && error != wire::error::need_more) {
      refuse_unparsed(error);
    } else if (!claim_body()) {
      refuse(busy("too many large request bodies are on their way; try again"));
    } else if (parser_->is_done()) {
      serve();
    } else if (input_room() == 0) {
      refuse_unparsed(wire::error::buffer_overflow);
    } else {
      receive(header_bytes, &Connection::read_body);
    }
  }

  void serve() {
    Request request = std::exchange(request_, {});
    request.body = std::move(parser_->get().body());
    request_claim_.release();
    expire_never();
    const Reply reply = awaited_ = std::make_shared<Answer>(weak_from_this());
    changes_state_ = request.method != "GET";
    try {
      listener_->handlers.serve(request, reply);
    } catch (const Problem& failure) {
      reply->send(failure.response());
    } catch (const std::exception& failure) {
      const std::string cause = printable(failure.what());
      spdlog::error("{} {} failed: {}", request.method, printable(request.path), cause);
      reply->send(problem(500, cause));
    }
    watch_client();
  }

  /// While nothing is being read or written, only this shows that the client has left.
  void watch_client() {
    if ((awaited_ || stream_waits_) && !std::exchange(watching_, true)) {
      socket_.async_wait(Socket::wait_read, then(&Connection::on_client_stirred));
    }
  }

  void on_client_stirred() {
    watching_ = false;
    if (!awaited_ && !stream_waits_) {
      return;
    }
    // What it sends meanwhile is its next request.
    const std::size_t room = std::min(input_room(), header_read_bytes);
    error_code error;
    input_.commit(socket_.read_some(input_.prepare(room), error));
    if (room == 0 || (error && error != asio::error::would_block)) {
      close();
    } else {
      watch_client();
    }
  }

  void respond(Response response) {
    awaited_ = nullptr;
    gone_ = nullptr;
    parser_.reset();
    request_ = {};
    request_claim_.release();
    if (!response_claim_.resize(response.body.size())) {
      // A change that has been made must not be reported as one to try again.
      response = changes_state_ ? Response{.status = 204, .headers = std::move(response.headers)}
                                : busy("too many large responses are on their way; try again");
    }
    if (response.stream && !framing_.chunks) {
      framing_.keep_alive = false;
    }
    output_ = format_head(response, framing_);
    if (framing_.head_only) {
      write(&Connection::finish);
    } else if (response.stream) {
      start_stream(std::move(response.stream));
    } else {
      output_ = std::move(response.body.insert(0, output_));
      write(&Connection::finish);
    }
  }

  void write(Step next, std::size_t already_written = 0) {
    expire_after(listener_->timeouts.write);
    asio::async_write(socket_, asio::buffer(output_) + already_written, then(next));
  }

  void start_stream(std::unique_ptr<BodyStream> stream) {
    stream_ = std::move(stream);
    stream_->wake = [this] {
      if (std::exchange(stream_waits_, false)) {
        await_turn();
      }
    };
    write(&Connection::await_turn);
  }

  void await_turn() {
    expire_never();
    listener_->queue_turn(then(&Connection::pump));
  }

  /// Sends slices until the stream or the client has to be waited for, or its turn is over.
  void pump() {
    const auto turn_ends = steady_clock::now() + stream_turn;
    do {
      const BodyStream::Next next = next_slice();
      if (!response_claim_.resize(output_.size())) {
        close();
        return;
      }
      if (next == BodyStream::Next::done) {
        stream_.reset();
        write(&Connection::finish);
        return;
      }
      // An error shows again in `write`.
      error_code ignored;
      const std::size_t written = socket_.write_some(asio::buffer(output_), ignored);
      if (written < output_.size()) {
        write(&Connection::await_turn, written);
        return;
      }
      clear_slice();
      stream_waits_ = next == BodyStream::Next::wait;
    } while (!stream_waits_ && steady_clock::now() < turn_ends);
    if (stream_waits_) {
      watch_client();
    } else {
      await_turn();
    }
  }

  BodyStream::Next next_slice() {
    clear_slice();
    output_.reserve(slice_capacity);
    const BodyStream::Next next = stream_->fill(output_);
    if (framing_.chunks) {
      frame_chunk(output_, next == BodyStream::Next::done);
    }
    return next;
  }

  void clear_slice() {
    response_claim_.release();
    output_.clear();
    if (output_.capacity() > slice_capacity) {
      release(output_);
    }
  }

  void finish() {
    release(output_);
    response_claim_.release();
    if (framing_.keep_alive) {
      read_header();
      return;
    }
    // Closing with input unread resets the connection, and the client may then lose the response.
    error_code ignored;
    socket_.shutdown(Socket::shutdown_send, ignored);
    expire_after(linger_time);
    drain();
  }

  void drain() {
    input_.clear();
    receive(header_bytes, &Connection::drain);
  }

  std::shared_ptr<Transport::Listener> listener_;
  Socket socket_;
  asio::basic_waitable_timer<steady_clock, asio::wait_traits<steady_clock>, Executor> deadline_;

  // Bounded, since the parser's limits do not cover a chunk's size line.
  boost::beast::flat_buffer input_{header_bytes};
  std::optional<Parser> parser_;
  std::size_t header_parsed_ = 0;
  Request request_;
  ByteClaim request_claim_;
  Framing framing_;
  bool changes_state_ = false;

  Reply awaited_;
  std::function<void()> gone_;
  bool watching_ = false;

  std::string output_;
  ByteClaim response_claim_;
  std::unique_ptr<BodyStream> stream_;
  bool stream_waits_ = false;
};

std::string_view advice_for(error_code error) {
  if (error == asio::error::address_in_use) {
    return "stop the program that has the port, or choose another with --listen";
  }
  if (error == asio::error::access_denied) {
    return "choose a port above 1023 with --listen";
  }
  return "give --listen an address of this machine";
}

}  // namespace

void Transport::Listener::accept() {
  acceptor.async_accept([self = shared_from_this()](error_code error, Socket socket) {
    if (!self->acceptor.is_open()) {
      return;
    }
    if (error) {
      // Out of descriptors, most likely: trying again at once would spin.
      self->loop.after(100ms, [self] { self->accept(); });
      return;
    }
    self->adopt(std::move(socket));
    self->accept();
  });
}

void Transport::Listener::adopt(Socket socket) {
  error_code error;
  socket.set_option(tcp::no_delay(true), error);
  socket.set_option(asio::socket_base::send_buffer_size(send_buffer_bytes), error);
  socket.non_blocking(true, error);
  if (error) {
    return;
  }
  const auto connection = std::make_shared<Connection>(shared_from_this(), std::move(socket));
  if (served.size() < max_connections) {
    served.insert(connection.get());
    connection->read_header();
  } else if (refused.size() < max_refusals) {
    refused.insert(connection.get());
    connection->refuse(
        busy(fmt::format("the limit of {} connections is reached", max_connections)));
  }
}

void Transport::Listener::queue_turn(Loop::Task turn) {
  turns.push_back(std::move(turn));
  if (turns.size() == 1) {
    post_next_turn();
  }
}

void Transport::Listener::post_next_turn() {
  loop.post([self = shared_from_this()] {
    if (!self->acceptor.is_open()) {
      return;
    }
    self->turns.front()();
    self->turns.pop_front();
    if (!self->turns.empty()) {
      self->post_next_turn();
    }
  });
}

Transport::Transport(Loop& loop, const std::string& address, std::uint16_t port, Handlers handlers,
                     Timeouts timeouts)
    : listener_(std::make_shared<Listener>(loop, std::move(handlers), timeouts)) {
  try {
    const tcp::endpoint endpoint(asio::ip::make_address(address), port);
    listener_->acceptor.open(endpoint.protocol());
    listener_->acceptor.set_option(asio::socket_base::reuse_address(true));
    listener_->acceptor.bind(endpoint);
    listener_->acceptor.listen();
  } catch (const boost::system::system_error& failure) {
    const bool is_v6 = address.find(':') != std::string::npos;
    throw std::runtime_error(fmt::format("cannot listen on {}:{}: {}; {}",
                                         is_v6 ? "[" + address + "]" : address, port,
                                         failure.code().message(), advice_for(failure.code())));
  }
  listener_->accept();
}

// NOLINTNEXTLINE(bugprone-exception-escape): Asio's timers declare a failure that cannot happen.
Transport::~Transport() {
  error_code ignored;
  listener_->acceptor.close(ignored);
  for (const std::set<Connection*>* connections : {&listener_->served, &listener_->refused}) {
    while (!connections->empty()) {
      (*connections->begin())->shared_from_this()->close();
    }
  }
  listener_->turns.clear();
}

std::uint16_t Transport::port() const {
  return listener_->acceptor.local_endpoint().port();
}

std::string_view status_title(unsigned status) {
  return wire::obsolete_reason(wire::int_to_status(status));
}

}  // namespace edgestate::http
