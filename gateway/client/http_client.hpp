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
  /// JSON, or nothing.
  std::string body;
  /// The longest wait for the next bytes. The event stream's heartbeats come well within it.
  std::chrono::seconds patience{20};
};

struct HttpResponse {
  unsigned status = 0;
  std::string content_type;
  std::string body;

  bool ok() const { return status / 100 == 2; }
};

/// Makes blocking requests of one gateway, each on a connection of its own. Throws `Failure`.
class HttpClient {
 public:
  using BodySink = std::function<void(std::string_view piece)>;

  /// `url` is http or https, with a proxy's sub-path if there is one; "pi" alone stands for
  /// "http://pi:8470". The token may be empty.
  HttpClient(std::string_view url, std::string token);

  /// Any status is returned. With a sink, the body of a success goes there as it arrives.
  HttpResponse send(const HttpRequest& request, const BodySink& sink = {}) const;

  const std::string& url() const { return url_; }

 private:
  std::string format_request(const HttpRequest& request) const;

  std::string url_;
  std::string token_;
  std::string host_;
  std::string port_;
  std::string authority_;
  std::string base_path_;
  bool tls_ = false;
};

/// Text as one segment of a path, or one value of a query.
std::string percent_encode(std::string_view text);

}  // namespace edgestate::client
