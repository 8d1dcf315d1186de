#include "gateway/mirror/server/slots.hpp"

#include <doctest/doctest.h>

namespace edgestate::mirror {

TEST_CASE("a key's slot is the XMODEM checksum of its tag, or of all of it") {
  CHECK(slot_of("123456789") == 0x31C3);
  CHECK(slot_of("a{123456789}{b}") == 0x31C3);
  CHECK(slot_of("}{123456789}") == 0x31C3);
  CHECK(slot_of("{}{123456789}") != 0x31C3);
  CHECK(slot_of("{123456789") != 0x31C3);
}

TEST_CASE("redirects") {
  const ServerAddress from{"sender", 1};
  const Redirect moved = parse_redirect("MOVED 3999 ::1:6381", from).value();
  CHECK(moved.is_permanent);
  CHECK(moved.slot == 3999);
  CHECK(moved.to.text() == "[::1]:6381");

  const Redirect asked = parse_redirect("ASK 0 :6380", from).value();
  CHECK_FALSE(asked.is_permanent);
  CHECK(asked.to.text() == "sender:6380");

  for (const char* other : {"", "OOM no", "MOVED ", "MOVED 1", "MOVED 16384 a:1", "ASK 1 a:70000",
                            "ASK a:1", "ASK -1 a:1", "ASK 1:2 a"}) {
    CAPTURE(other);
    CHECK_FALSE(parse_redirect(other, from).has_value());
  }
}

}  // namespace edgestate::mirror
