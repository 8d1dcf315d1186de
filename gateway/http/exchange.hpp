#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace edgestate::http {

struct Request {
  using Texts = std::map<std::string, std::string, std::less<>>;

  /// HEAD arrives as GET.
  std::string method;
  /// Percent-decoded, as are the parameters. Any bytes.
  std::string path;
  Texts parameters;
  /// By lower-case name. Repeated ones are joined with commas.
  Texts headers;
  std::string body;

  /// None if it is absent or empty, which is how forms leave one out.
  std::optional<std::string_view> parameter(std::string_view name) const;
  /// A parameter that is "true" or "false". Throws `Problem`.
  bool flag(std::string_view name, bool otherwise) const;
  std::optional<std::string_view> header(std::string_view name) const;
};

/// Fills in the path and parameters from a request line's target. Throws `Problem`.
void parse_target(std::string_view target, Request& request);

/// The items of a list with commas, without the space around them.
std::vector<std::string_view> split_list(std::string_view list);

/// A body that is made a slice at a time, as fast as the client takes it. It is destroyed when the
/// client goes.
class BodyStream {
 public:
  enum class Next : std::uint8_t { more, wait, done };

  static constexpr std::size_t slice_bytes = std::size_t{32} << 10;

  virtual ~BodyStream() = default;

  /// Appends until `out` holds about `slice_bytes`, or less if that takes long.
  virtual Next fill(std::string& out) = 0;

  /// Call it after `Next::wait` when there is more. It never calls `fill` before it returns.
  std::function<void()> wake;
};

struct Response {
  unsigned status = 200;
  std::string_view content_type = "application/json";
  std::string body;
  std::vector<std::pair<std::string_view, std::string>> headers;
  /// Takes the place of `body`.
  std::unique_ptr<BodyStream> stream;
};

/// An `application/problem+json` response. `detail` must be valid UTF-8.
Response problem(unsigned status, std::string_view detail);

/// Thrown by a route to answer with `problem`.
class Problem : public std::runtime_error {
 public:
  Problem(unsigned status, const std::string& detail)
      : std::runtime_error(detail), status_(status) {}

  Response response() const { return problem(status_, what()); }

 private:
  unsigned status_;
};

/// The way back to one request's client. Keep it to answer later; use it on the loop's thread.
class Responder {
 public:
  virtual ~Responder() = default;

  /// Does nothing the second time, or if the client has gone.
  virtual void send(Response response) = 0;
  /// `gone` is called from the loop if the client leaves before `send`, or the server stops.
  virtual void on_gone(std::function<void()> gone) = 0;
};

using Reply = std::shared_ptr<Responder>;

/// "Not Found" for 404.
std::string_view status_title(unsigned status);

}  // namespace edgestate::http
