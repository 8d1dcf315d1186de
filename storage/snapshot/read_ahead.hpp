#pragma once

#include <functional>

#include "storage/snapshot/log_reader.hpp"

namespace edgestate::snapshot {

/// As `LogReader::for_each_device`, but another thread reads the next devices during the visits.
/// `visit` runs on the caller's thread, and may ask `log` only for its boots.
bool read_ahead(LogReader& log, const std::function<bool(LogReader::Entry&)>& visit);

}  // namespace edgestate::snapshot
