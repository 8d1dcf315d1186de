#pragma once

#include <string_view>

#include "gateway/decode/decoding.hpp"
#include "gateway/decode/source_plan.hpp"

// The bridges that the configuration declares: a `bridge_topic`, or an `availability_topic` with
// fewer {device} levels than a device's name has.
namespace edgestate::decode {

/// Takes what the message says of the bridge. `topic` is the setting that declares it.
Verdict submit_declared_bridge(Decoding& message, std::string_view bridge, std::string_view topic,
                               Evidence word);

/// Decodes a message on the source's `bridge_topic`.
Verdict decode_bridge_topic(Decoding& message);

/// Puts a stored device behind its source's `bridge_topic`. If it has a bridge of its own, that one
/// goes behind it instead.
void put_behind_source_bridge(Decoding& message, std::string_view device);

/// Drops the bridges that the plan no longer declares, as nothing could bring them back online.
void drop_undeclared_bridges(Decoding& context, const SourcePlan& plan);

}  // namespace edgestate::decode
