#pragma once

#include <string>

#include "gateway/http/exchange.hpp"

namespace edgestate::http {

/// How a request wants its response.
struct Framing {
  bool head_only = false;
  /// False for HTTP/1.0, which nginx speaks by default: there a stream ends with its connection.
  bool chunks = true;
  bool keep_alive = false;
};

/// The status line and headers, with those that every response carries.
std::string format_head(const Response& response, const Framing& framing);

/// Turns a slice of a stream into a chunk, and after the last one ends the body.
void frame_chunk(std::string& slice, bool last);

}  // namespace edgestate::http
