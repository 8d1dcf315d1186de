#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "gateway/decode/decoder.hpp"

namespace edgestate::decode {

inline constexpr std::string_view device_placeholder = "{device}";
inline constexpr std::string_view field_placeholder = "{field}";

/// A custom source's topics, in the order in which they take a message.
enum CustomFilter : std::size_t { command_filter, availability_filter, state_filter };

/// The topic template with `+` for each placeholder.
std::string filter_of(std::string_view topic_template);

/// How many parts of a device's name come from a message: from {device} and from `device_key`.
std::size_t name_parts(const SourceConfig& config);

/// `config` must outlive it.
std::unique_ptr<Decoder> make_custom_decoder(const SourceConfig& config);

}  // namespace edgestate::decode
