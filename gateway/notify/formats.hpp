#pragma once

#include <string_view>

#include "gateway/notify/notification.hpp"
#include "gateway/notify/notify_options.hpp"

namespace edgestate::notify {

/// The request that carries the notification in this format. `page_url` may be empty.
client::HttpRequest format_notification(NotifyFormat format, const Notification& notification,
                                        std::string_view page_url, WallTime now);

}  // namespace edgestate::notify
