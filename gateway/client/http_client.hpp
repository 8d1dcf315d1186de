#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace edgestate::client {

struct HttpRequest {
  std::string method = "GET";
  /// Encoded, with any query, such as "/api/v1/stats". It follows the URL's own path.
  std::string path;
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;
  std::string content_type = "application/json";
  /// The longest wait for the next bytes. The event stream's heartbeats come well within it.
  std::chrono::seconds patience{20};
  /// Stops reading after the headers, which must then all arrive within `patience`.
  bool headers_only = false;
};

struct HttpResponse {
  unsigned status = 0;
  std::string content_type;
  std::string body;
  /// The wait that a `Retry-After` header asks for. Zero if there is none.
  std::chrono::seconds retry_after{};

  bool ok() const { return status / 100 == 2; }
};

/// Takes the body of a success as it arrives.
using BodySink = std::function<void(std::string_view piece)>;

/// An http or https URL, and what it takes to be let in.
struct Endpoint {
  /// Throws `std::invalid_argument`, with a cause that does not repeat the URL.
  static Endpoint parse(std::string_view url);

  bool tls = false;
  std::string host;
  std::string port;
  /// The host and port as they were written.
  std::string authority;
  /// Encoded. The query has its "?".
  std::string path;
  std::string query;
  /// The value of the Authorization header, if any. A user and password in the URL set it.
  std::string authorization;
  std::string ca_file;

  friend bool operator==(const Endpoint&, const Endpoint&) = default;
};

/// Makes one blocking request, on a connection of its own, and follows no redirect. Any status is
/// returned. A fault is a `std::runtime_error` that holds no part of the URL.
HttpResponse fetch(const Endpoint& endpoint, const HttpRequest& request, const BodySink& sink = {});

/// Makes blocking requests of one gateway, each on a connection of its own. Throws `Failure`.
class HttpClient {
 public:
  using BodySink = client::BodySink;

  /// `url` is http or https, with a proxy's sub-path if there is one; "pi" alone stands for
  /// "http://pi:8470". The token may be empty.
  HttpClient(std::string_view url, const std::string& token);

  /// Any status is returned. With a sink, the body of a success goes there as it arrives.
  HttpResponse send(const HttpRequest& request, const BodySink& sink = {}) const;

  const std::string& url() const { return url_; }

 private:
  Endpoint endpoint_;
  std::string url_;
};

/// Text as one segment of a path, or one value of a query.
std::string percent_encode(std::string_view text);

}  // namespace edgestate::client
