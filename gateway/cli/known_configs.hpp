#pragma once

#include <filesystem>

#include "gateway/ingest/ingest.hpp"

/// The ways in which `explain` learns discovery configs.
namespace edgestate {

/// Copies those of a snapshot file into the store. Throws if the file cannot be read.
void copy_saved_configs(const std::filesystem::path& file, Store& store, BootTime now);

/// Replays a file that has a topic, a space and a payload on each line, as `mosquitto_sub -v`
/// prints them. Throws if the file cannot be read.
void replay_configs(const std::filesystem::path& file, Ingest& ingest, BootTime now);

}  // namespace edgestate
