#include "gateway/client/http_client.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <limits>

#include "gateway/client/connection.hpp"
#include "gateway/client/failure.hpp"
#include "gateway/core/text.hpp"

namespace edgestate::client {
namespace {

namespace beast = boost::beast;

using ResponseParser = beast::http::response_parser<beast::http::string_body>;

constexpr std::string_view default_port = "8470";
/// Twice this would not fit a small Pi. A page of a list is far below it.
constexpr std::size_t most_held_bytes = std::size_t{128} << 20;

/// Hands the parser what it can take of `pending`. No new bytes means the end of the input.
void parse_more(ResponseParser& parser, std::string& pending, std::string_view arrived) {
  beast::error_code error;
  if (arrived.empty() && !parser.got_some()) {
    throw std::runtime_error("it closed the connection");
  }
  if (arrived.empty()) {
    parser.put_eof(error);
  }
  pending += arrived;
  while (!error && !pending.empty() && !parser.is_done()) {
    pending.erase(0, parser.put(boost::asio::buffer(pending), error));
  }
  if (error == beast::http::error::partial_message) {
    throw std::runtime_error("it closed the connection");
  }
  if (error && error != beast::http::error::need_more) {
    throw std::runtime_error("its answer is not HTTP: " + error.message());
  }
}

HttpResponse read_response(Connection& connection, const HttpClient::BodySink& sink,
                           bool& answered) {
  ResponseParser parser;
  parser.body_limit(sink ? std::numeric_limits<std::uint64_t>::max() : most_held_bytes);
  HttpResponse response;
  std::string pending;
  std::array<char, 16384> buffer{};
  while (!parser.is_done()) {
    parse_more(parser, pending, {buffer.data(), connection.receive(buffer)});
    answered = parser.is_header_done();
    response.status = answered ? parser.get().result_int() : 0;
    if (sink && response.ok()) {
      sink(std::exchange(parser.get().body(), {}));
    }
    if (pending.size() + parser.get().body().size() > most_held_bytes) {
      throw std::runtime_error("its answer is too large");
    }
  }
  response.content_type = parser.get()[beast::http::field::content_type];
  response.body = std::move(parser.get().body());
  return response;
}

}  // namespace

HttpClient::HttpClient(std::string_view url, std::string token) : token_(std::move(token)) {
  const bool bare = url.find("://") == std::string_view::npos;
  const std::string whole = fmt::format("{}{}", bare ? "http://" : "", url);
  const auto parts = boost::urls::parse_uri(whole);
  // The URL is not repeated, since it may hold a password.
  if (!parts || parts->encoded_host().empty() ||
      (parts->scheme_id() != boost::urls::scheme::http &&
       parts->scheme_id() != boost::urls::scheme::https)) {
    throw Failure(Exit::usage, "--url takes an address such as http://127.0.0.1:8470");
  }
  if (parts->has_userinfo()) {
    throw Failure(Exit::usage, "--url takes no user or password; give the token with --token");
  }
  if (std::ranges::any_of(token_, [](unsigned char byte) { return byte < ' '; })) {
    throw Failure(Exit::usage, "the token holds a line end or another control character");
  }
  tls_ = parts->scheme_id() == boost::urls::scheme::https;
  host_ = parts->host_address();
  authority_ = std::string_view(parts->encoded_host_and_port());
  if (parts->has_port()) {
    if (parts->port_number() == 0) {
      throw Failure(Exit::usage, "the port in --url must be from 1 to 65535");
    }
    port_ = parts->port();
  } else if (bare) {
    port_ = default_port;
    authority_ += ":" + port_;
  } else {
    port_ = tls_ ? "443" : "80";
  }
  base_path_ = std::string_view(parts->encoded_path());
  base_path_.erase(base_path_.find_last_not_of('/') + 1);
  url_ = fmt::format("{}://{}{}", tls_ ? "https" : "http", authority_, base_path_);
}

std::string HttpClient::format_request(const HttpRequest& request) const {
  auto headers = request.headers;
  headers.emplace_back("Host", authority_);
  headers.emplace_back("User-Agent", fmt::format("edgestate/{}", version()));
  headers.emplace_back("Connection", "close");
  if (!token_.empty()) {
    headers.emplace_back("Authorization", "Bearer " + token_);
  }
  if (!request.body.empty()) {
    headers.emplace_back("Content-Type", "application/json");
  }
  if (request.method != "GET") {
    headers.emplace_back("Content-Length", std::to_string(request.body.size()));
  }
  std::string text = fmt::format("{} {}{} HTTP/1.1\r\n", request.method, base_path_, request.path);
  for (const auto& [name, value] : headers) {
    text += fmt::format("{}: {}\r\n", name, value);
  }
  return text + "\r\n" + request.body;
}

HttpResponse HttpClient::send(const HttpRequest& request, const BodySink& sink) const {
  bool answered = false;
  try {
    Connection connection(host_, port_, tls_, request.patience);
    connection.send(format_request(request));
    return read_response(connection, sink, answered);
  } catch (const Failure&) {
    throw;
  } catch (const std::runtime_error& error) {
    if (answered) {
      throw Failure(Exit::unreachable,
                    fmt::format("lost the gateway at {}: {}", url_, error.what()));
    }
    throw Failure(
        Exit::unreachable,
        fmt::format("no gateway answers at {} ({}); start one, or give --url", url_, error.what()));
  }
}

std::string percent_encode(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

}  // namespace edgestate::client
