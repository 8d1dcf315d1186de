#pragma once

#include <cstdint>
#include <string_view>

#include "edgestate/device/text_writer.hpp"

namespace edgestate::device {

bool is_utf8(std::string_view text);
void put_utf8(TextWriter& out, std::uint32_t code_point);

}  // namespace edgestate::device
