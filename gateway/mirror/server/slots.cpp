#include "gateway/mirror/server/slots.hpp"

#include <cstdint>

#include <boost/crc.hpp>

#include "gateway/core/numbers.hpp"

namespace edgestate::mirror {

std::size_t slot_of(std::string_view key) {
  const std::size_t open = key.find('{');
  const std::size_t close = key.find('}', open);
  if (close != std::string_view::npos && close > open + 1) {
    key = key.substr(open + 1, close - open - 1);
  }
  boost::crc_xmodem_t crc;
  crc.process_bytes(key.data(), key.size());
  return crc.checksum() % slot_count;
}

std::optional<Redirect> parse_redirect(std::string_view error, const ServerAddress& from) {
  // "MOVED 3999 10.0.0.7:6381"
  Redirect redirect{.is_permanent = error.starts_with("MOVED ")};
  if (!redirect.is_permanent && !error.starts_with("ASK ")) {
    return std::nullopt;
  }
  error.remove_prefix(error.find(' ') + 1);
  const std::size_t space = error.find(' ');
  const std::size_t colon = error.rfind(':');
  if (colon == std::string_view::npos || space > colon) {
    return std::nullopt;
  }
  const auto slot = parse_number<std::size_t>(error.substr(0, space));
  const auto port = parse_number<std::uint16_t>(error.substr(colon + 1));
  if (!slot || *slot >= slot_count || !port) {
    return std::nullopt;
  }
  redirect.slot = *slot;
  redirect.to.port = *port;
  const std::string_view host = error.substr(space + 1, colon - space - 1);
  redirect.to.host = host.empty() ? from.host : host;
  return redirect;
}

}  // namespace edgestate::mirror
