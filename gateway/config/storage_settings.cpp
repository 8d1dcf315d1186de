#include "gateway/config/storage_settings.hpp"

#include <limits>

#include "gateway/settings/values.hpp"
#include "storage/live/store.hpp"

namespace edgestate {

PartKeys storage_keys() {
  return {{"store", {"max_memory", "eviction", "samples"}},
          {"snapshot", {"path", "interval", "max_write_per_day"}},
          {"clock", {"trusted"}}};
}

void read_store(const Entry& top, const Overrides& overrides, StoreSettings& store) {
  const Entry table = top.table("store");
  if (const auto max_memory = pick(overrides.max_memory, table, "max_memory")) {
    store.max_memory = to_size(*max_memory, limits::least_memory, limits::most_memory);
  }
  if (const auto eviction = table.find("eviction")) {
    store.eviction = to_choice<EvictionPolicy>(eviction->text(), {{"lru", EvictionPolicy::lru},
                                                                  {"lfu", EvictionPolicy::lfu},
                                                                  {"none", EvictionPolicy::none}});
  }
  if (const auto samples = table.find("samples")) {
    store.samples = static_cast<unsigned>(to_integer(samples->setting(), 1, 64));
  }
  if (const auto fault = Store::check(store)) {
    table.fail(*fault);
  }
}

SnapshotOptions read_snapshot(const Entry& top, const Overrides& overrides) {
  const Entry table = top.table("snapshot");
  SnapshotOptions snapshot;
  snapshot.path = top.folder() / snapshot.path;
  if (const auto path = pick(overrides.db, table, "path", &Entry::path)) {
    snapshot.path = path->text;
    if (!snapshot.path.has_filename()) {
      path->fail("must name a file, such as edgestate.db");
    }
  }
  if (const auto interval = table.find("interval")) {
    snapshot.interval = to_duration(interval->setting(), Duration{100});
  }
  if (const auto budget = table.find("max_write_per_day")) {
    snapshot.max_write_per_day =
        to_size(budget->setting(), 1024, std::numeric_limits<std::uint64_t>::max());
  }
  return snapshot;
}

bool read_clock_trusted(const Entry& top) {
  bool trusted = false;
  top.table("clock").read("trusted", trusted);
  return trusted;
}

}  // namespace edgestate
