#pragma once

#include <string>

#include "gateway/core/json_writer.hpp"
#include "gateway/http/services.hpp"

namespace edgestate::http {

/// Writes the `alerts` member of /api/v1/stats.
void write_alert_stats(JsonWriter& json, const Services& services);
void append_alert_figures(std::string& out, const Services& services);

}  // namespace edgestate::http
