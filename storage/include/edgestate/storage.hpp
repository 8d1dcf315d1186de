#pragma once

// The header for programs that embed the store. The paths below are not part of the interface.
#include "storage/clock/system_clock.hpp"
#include "storage/live/store.hpp"
#include "storage/snapshot/snapshotter.hpp"
