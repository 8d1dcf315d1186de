#include "gateway/mirror/server/connection.hpp"

#include <hiredis/hiredis.h>

#include <array>
#include <charconv>

#include <fmt/format.h>

#include "gateway/core/json_writer.hpp"
#include "gateway/core/text.hpp"
#include "gateway/mirror/server/resp.hpp"

namespace edgestate::mirror {
namespace {

[[noreturn]] void fail_on_strange_reply() {
  throw ServerError("its reply is not what Redis or Valkey would send");
}

net::Stream connect_to(const ServerAddress& address, const MirrorOptions& options) {
  try {
    return {address.host, std::to_string(address.port), options.tls, options.timeout};
  } catch (const net::StreamError& error) {
    throw ServerError(fmt::format("cannot connect: {}", error.what()));
  }
}

}  // namespace

void HiredisDeleter::operator()(redisReader* reader) const {
  redisReaderFree(reader);
}

void HiredisDeleter::operator()(redisReply* reply) const {
  freeReplyObject(reply);
}

std::string_view text_of(const redisReply& reply) {
  return reply.str != nullptr ? std::string_view(reply.str, reply.len) : std::string_view();
}

std::span<redisReply* const> elements_of(const redisReply& reply) {
  return {reply.element, reply.elements};
}

const redisReply& element_of(const redisReply& reply, std::size_t index) {
  if (index >= reply.elements) {
    fail_on_strange_reply();
  }
  return *reply.element[index];
}

std::int64_t number_of(const redisReply& reply) {
  if (reply.type == REDIS_REPLY_INTEGER) {
    return reply.integer;
  }
  const std::string_view text = text_of(reply);
  std::int64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{}) {
    fail_on_strange_reply();
  }
  return number;
}

bool is_error(const redisReply& reply) {
  return reply.type == REDIS_REPLY_ERROR;
}

Connection::Connection(const ServerAddress& address, const MirrorOptions& options)
    : timeout_(options.timeout),
      stream_(connect_to(address, options)),
      reader_(redisReaderCreate()) {
  if (!reader_) {
    throw ServerError("out of memory");
  }
  // Unsent data could otherwise reach the server after a later connection's writes.
  stream_.discard_unsent_on_close();
}

template <typename Io>
auto Connection::use_stream(const Io& io) {
  try {
    return io(stream_);
  } catch (const net::StreamTimeout&) {
    throw ServerError(fmt::format("no answer for {:g} s", in_seconds(timeout_)));
  } catch (const net::StreamError& error) {
    throw ServerError(fmt::format("the connection failed: {}", error.what()));
  }
}

void Connection::log_in(const ServerLogin& login) {
  if (login.empty()) {
    return;
  }
  const Reply reply = login.username.empty() ? ask({"AUTH", login.password})
                                             : ask({"AUTH", login.username, login.password});
  if (!is_error(*reply)) {
    return;
  }
  // An error that quotes anything may be quoting the password.
  const std::string_view text = text_of(*reply);
  throw ServerError(fmt::format("the login was refused: {}",
                                printable(text.substr(0, text.find_first_of("'`")))));
}

void Connection::send(std::string_view commands) {
  use_stream([&](net::Stream& stream) { stream.send(commands); });
}

Reply Connection::receive() {
  while (true) {
    void* reply = nullptr;
    if (redisReaderGetReply(reader_.get(), &reply) != REDIS_OK) {
      fail_on_strange_reply();
    }
    if (reply != nullptr) {
      return Reply(static_cast<redisReply*>(reply));
    }
    std::array<char, 16384> bytes;
    const std::size_t size = use_stream([&](net::Stream& stream) { return stream.receive(bytes); });
    if (size == 0) {
      throw ServerError("the connection failed: the server closed it");
    }
    // A failure here comes out of the next redisReaderGetReply.
    redisReaderFeed(reader_.get(), bytes.data(), size);
  }
}

Reply Connection::ask(Words words) {
  std::string command;
  append_command(command, words);
  send(command);
  return receive();
}

Reply Connection::call(Words words) {
  Reply reply = ask(words);
  if (text_of(*reply).starts_with("NOAUTH")) {
    throw ServerError("it wants a login (NOAUTH); set password or password_file under [mirror]");
  }
  if (is_error(*reply)) {
    throw ServerError(fmt::format("{} failed: {}", *words.begin(), printable(text_of(*reply))));
  }
  return reply;
}

}  // namespace edgestate::mirror
