#pragma once

#include "gateway/alerts/alert_options.hpp"
#include "gateway/notify/notify_options.hpp"
#include "gateway/settings/document.hpp"

namespace edgestate {

PartKeys notify_keys();

/// Reads the `[[notify]]` tables, and the keys of `[alerts]` that concern sending. Throws
/// `ConfigError`, which never repeats a URL or a token.
NotifyOptions read_notify(const Entry& top, const AlertOptions& alerts);

}  // namespace edgestate
