#include "gateway/http/framing.hpp"

#include <fmt/core.h>

namespace edgestate::http {
namespace {

// Readings age, so nothing may be cached; devices write their own text, so none of it may run.
constexpr std::string_view standing_headers =
    "Cache-Control: no-store\r\n"
    "X-Content-Type-Options: nosniff\r\n";

}  // namespace

std::string format_head(const Response& response, const Framing& framing) {
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n{}Connection: {}\r\n", response.status,
                                 status_title(response.status), standing_headers,
                                 framing.keep_alive ? "keep-alive" : "close");
  for (const auto& [name, value] : response.headers) {
    head += fmt::format("{}: {}\r\n", name, value);
  }
  if (response.status != 204 && response.status != 304) {
    head += fmt::format("Content-Type: {}\r\n", response.content_type);
    if (!response.stream) {
      head += fmt::format("Content-Length: {}\r\n", response.body.size());
    } else if (framing.chunks) {
      head += "Transfer-Encoding: chunked\r\n";
    }
  }
  return head + "\r\n";
}

void frame_chunk(std::string& slice, bool last) {
  if (!slice.empty()) {
    slice.insert(0, fmt::format("{:x}\r\n", slice.size()));
    slice += "\r\n";
  }
  if (last) {
    slice += "0\r\n\r\n";
  }
}

}  // namespace edgestate::http
