#include "gateway/mirror/server/connection.hpp"

#include <hiredis/hiredis.h>
#include <sys/socket.h>

#include <cerrno>
#include <charconv>

#include <fmt/format.h>

#include "gateway/core/text.hpp"
#include "gateway/mirror/server/resp.hpp"

namespace edgestate::mirror {
namespace {

constexpr int timeout_seconds = 3;

[[noreturn]] void fail_on_strange_reply() {
  throw ServerError("its reply is not what Redis or Valkey would send");
}

}  // namespace

void HiredisDeleter::operator()(redisContext* context) const {
  redisFree(context);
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

Connection::Connection(const ServerAddress& address) {
  const timeval timeout{.tv_sec = timeout_seconds, .tv_usec = 0};
  context_.reset(redisConnectWithTimeout(address.host.c_str(), address.port, timeout));
  if (!context_) {
    throw ServerError("out of memory");
  }
  if (context_->err != 0 || redisSetTimeout(context_.get(), timeout) != REDIS_OK) {
    throw ServerError(fmt::format("cannot connect: {}", printable(context_->errstr)));
  }
  // Closing discards what is unsent, which could otherwise land after a later connection's writes.
  const linger at_once{.l_onoff = 1, .l_linger = 0};
  setsockopt(context_->fd, SOL_SOCKET, SO_LINGER, &at_once, sizeof at_once);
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
  if (redisAppendFormattedCommand(context_.get(), commands.data(), commands.size()) != REDIS_OK) {
    fail();
  }
  for (int done = 0; done == 0;) {
    if (redisBufferWrite(context_.get(), &done) != REDIS_OK) {
      fail();
    }
  }
}

Reply Connection::receive() {
  void* reply = nullptr;
  if (redisGetReply(context_.get(), &reply) != REDIS_OK) {
    fail();
  }
  return Reply(static_cast<redisReply*>(reply));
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

void Connection::fail() const {
  if (context_->err == REDIS_ERR_IO && errno == EAGAIN) {
    throw ServerError(fmt::format("no answer for {} s", timeout_seconds));
  }
  throw ServerError(fmt::format("the connection failed: {}", printable(context_->errstr)));
}

}  // namespace edgestate::mirror
