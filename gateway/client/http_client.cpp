#include "gateway/client/http_client.hpp"

#include <fmt/core.h>
#include <openssl/evp.h>

#include <algorithm>
#include <array>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <charconv>
#include <ctime>
#include <limits>
#include <optional>

#include "gateway/client/failure.hpp"
#include "gateway/core/text.hpp"
#include "gateway/net/stream.hpp"

namespace edgestate::client {
namespace {

namespace beast = boost::beast;

using ResponseParser = beast::http::response_parser<beast::http::string_body>;

constexpr std::string_view default_port = "8470";
/// Twice this would not fit a small Pi. A page of a list is far below it.
constexpr std::size_t most_held_bytes = std::size_t{128} << 20;
constexpr std::uint32_t most_header_bytes = 65536;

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

/// A fault that came after the headers of the answer.
class CutShort : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An HTTP date, such as "Sun, 06 Nov 1994 08:49:37 GMT".
std::optional<std::chrono::sys_seconds> parse_http_date(const std::string& text) {
  using namespace std::chrono;
  std::tm parts{};
  if (strptime(text.c_str(), "%a, %d %b %Y %H:%M:%S GMT", &parts) == nullptr) {
    return std::nullopt;
  }
  const sys_days date = year{parts.tm_year + 1900} / (parts.tm_mon + 1) / parts.tm_mday;
  return date + hours{parts.tm_hour} + minutes{parts.tm_min} + seconds{parts.tm_sec};
}

/// A date is counted from the server's own, if it gives one, since this machine's may be wrong.
std::chrono::seconds parse_retry_after(const std::string& text, const std::string& server_date) {
  using namespace std::chrono;
  if (const auto until = parse_http_date(text)) {
    const auto now = parse_http_date(server_date).value_or(floor<seconds>(system_clock::now()));
    return std::max(*until - now, seconds{0});
  }
  std::uint32_t count = 0;
  std::from_chars(text.data(), text.data() + text.size(), count);
  return seconds{count};
}

void read_response(net::Stream& connection, const HttpRequest& request, const BodySink& sink,
                   HttpResponse& response) {
  const auto deadline = std::chrono::steady_clock::now() + request.patience;
  ResponseParser parser;
  parser.header_limit(most_header_bytes);
  parser.body_limit(sink ? std::numeric_limits<std::uint64_t>::max() : most_held_bytes);
  parser.skip(request.headers_only);
  std::string pending;
  std::array<char, 16384> buffer{};
  while (!parser.is_done()) {
    if (request.headers_only && std::chrono::steady_clock::now() > deadline) {
      throw std::runtime_error("it answers too slowly");
    }
    parse_more(parser, pending, {buffer.data(), connection.receive(buffer)});
    response.status = parser.is_header_done() ? parser.get().result_int() : 0;
    if (sink && response.ok()) {
      sink(std::exchange(parser.get().body(), {}));
    }
    if (pending.size() + parser.get().body().size() > most_held_bytes) {
      throw std::runtime_error("its answer is too large");
    }
  }
  auto& message = parser.get();
  response.content_type = message[beast::http::field::content_type];
  response.retry_after = parse_retry_after(message[beast::http::field::retry_after],
                                           message[beast::http::field::date]);
  response.body = std::move(message.body());
}

std::string format_request(const Endpoint& endpoint, const HttpRequest& request) {
  auto headers = request.headers;
  headers.emplace_back("Host", endpoint.authority);
  headers.emplace_back("User-Agent", fmt::format("edgestate/{}", version()));
  headers.emplace_back("Connection", "close");
  if (!endpoint.authorization.empty()) {
    headers.emplace_back("Authorization", endpoint.authorization);
  }
  if (!request.body.empty()) {
    headers.emplace_back("Content-Type", request.content_type);
  }
  if (request.method != "GET") {
    headers.emplace_back("Content-Length", std::to_string(request.body.size()));
  }
  const std::string path = endpoint.path + request.path;
  std::string text = fmt::format("{} {}{} HTTP/1.1\r\n", request.method, path.empty() ? "/" : path,
                                 endpoint.query);
  for (const auto& [name, value] : headers) {
    text += fmt::format("{}: {}\r\n", name, value);
  }
  return text + "\r\n" + request.body;
}

std::string base64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

}  // namespace

Endpoint Endpoint::parse(std::string_view url) {
  const auto parts = boost::urls::parse_uri(url);
  if (!parts || parts->encoded_host().empty() ||
      (parts->scheme_id() != boost::urls::scheme::http &&
       parts->scheme_id() != boost::urls::scheme::https)) {
    throw std::invalid_argument(
        "takes an address such as http://127.0.0.1:8470, with any space written as %20");
  }
  if (parts->has_port() && parts->port_number() == 0) {
    throw std::invalid_argument("takes a port from 1 to 65535");
  }
  Endpoint endpoint;
  endpoint.tls = parts->scheme_id() == boost::urls::scheme::https;
  endpoint.host = parts->host_address();
  endpoint.port = endpoint.tls ? "443" : "80";
  if (parts->has_port()) {
    endpoint.port = parts->port();
  }
  endpoint.authority = std::string_view(parts->encoded_host_and_port());
  endpoint.path = std::string_view(parts->encoded_path());
  if (parts->has_query()) {
    endpoint.query = fmt::format("?{}", std::string_view(parts->encoded_query()));
  }
  if (parts->has_userinfo()) {
    endpoint.authorization = "Basic " + base64(parts->user() + ":" + parts->password());
  }
  return endpoint;
}

HttpResponse fetch(const Endpoint& endpoint, const HttpRequest& request, const BodySink& sink) {
  std::optional<net::TlsFiles> tls;
  if (endpoint.tls) {
    tls = net::TlsFiles{.ca_file = endpoint.ca_file};
  }
  net::Stream connection(endpoint.host, endpoint.port, tls, request.patience);
  connection.send(format_request(endpoint, request));
  HttpResponse response;
  try {
    read_response(connection, request, sink, response);
  } catch (const Failure&) {
    throw;
  } catch (const std::runtime_error& error) {
    if (response.status != 0) {
      throw CutShort(error.what());
    }
    throw;
  }
  return response;
}

HttpClient::HttpClient(std::string_view url, const std::string& token) {
  const bool bare = url.find("://") == std::string_view::npos;
  try {
    endpoint_ = Endpoint::parse(fmt::format("{}{}", bare ? "http://" : "", url));
  } catch (const std::invalid_argument& error) {
    throw Failure(Exit::usage, fmt::format("--url {}", error.what()));
  }
  if (!endpoint_.authorization.empty()) {
    throw Failure(Exit::usage, "--url takes no user or password; give the token with --token");
  }
  if (std::ranges::any_of(token, [](unsigned char byte) { return byte < ' '; })) {
    throw Failure(Exit::usage, "the token holds a line end or another control character");
  }
  if (!token.empty()) {
    endpoint_.authorization = "Bearer " + token;
  }
  if (bare && !endpoint_.authority.ends_with(":" + endpoint_.port)) {
    endpoint_.port = default_port;
    endpoint_.authority += ":" + endpoint_.port;
  }
  endpoint_.path.erase(endpoint_.path.find_last_not_of('/') + 1);
  endpoint_.query.clear();
  url_ = fmt::format("{}://{}{}", endpoint_.tls ? "https" : "http", endpoint_.authority,
                     endpoint_.path);
}

HttpResponse HttpClient::send(const HttpRequest& request, const BodySink& sink) const {
  try {
    return fetch(endpoint_, request, sink);
  } catch (const Failure&) {
    throw;
  } catch (const CutShort& error) {
    throw Failure(Exit::unreachable, fmt::format("lost the gateway at {}: {}", url_, error.what()));
  } catch (const std::runtime_error& error) {
    throw Failure(
        Exit::unreachable,
        fmt::format("no gateway answers at {} ({}); start one, or give --url", url_, error.what()));
  }
}

std::string percent_encode(std::string_view text) {
  return boost::urls::encode(text, boost::urls::unreserved_chars);
}

}  // namespace edgestate::client
