#pragma once

#include <initializer_list>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "gateway/mirror/mirror_options.hpp"

struct redisReader;
struct redisReply;

namespace edgestate::mirror {

/// A server cannot be used. The text says why, and holds no secret.
class ServerError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct HiredisDeleter {
  void operator()(redisReader* reader) const;
  void operator()(redisReply* reply) const;
};

using Reply = std::unique_ptr<redisReply, HiredisDeleter>;

/// Empty unless it is a string, a status or an error.
std::string_view text_of(const redisReply& reply);
/// Empty unless it is an array.
std::span<redisReply* const> elements_of(const redisReply& reply);
/// As `elements_of(reply)[index]`, but throws `ServerError` if there is none.
const redisReply& element_of(const redisReply& reply, std::size_t index);
/// An integer, or a string of digits. Throws `ServerError` for anything else.
std::int64_t number_of(const redisReply& reply);
bool is_error(const redisReply& reply);

/// A blocking connection with timeouts. After a `ServerError` from it, it is of no more use.
class Connection {
 public:
  using Words = std::initializer_list<std::string_view>;

  Connection(const ServerAddress& address, const MirrorOptions& options);

  void log_in(const ServerLogin& login);

  /// Sends commands that are already encoded, without waiting for their replies.
  void send(std::string_view commands);
  Reply receive();

  /// One command and its reply, which may be an error.
  Reply ask(Words words);
  /// As `ask`, but an error is thrown.
  Reply call(Words words);

 private:
  /// Runs `io` on the stream, and throws its failure as a `ServerError`.
  template <typename Io>
  auto use_stream(const Io& io);

  Duration timeout_;
  net::Stream stream_;
  std::unique_ptr<redisReader, HiredisDeleter> reader_;
};

}  // namespace edgestate::mirror
