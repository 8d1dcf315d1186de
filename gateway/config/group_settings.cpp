#include "gateway/config/group_settings.hpp"

#include <fmt/format.h>

#include <set>
#include <string>
#include <vector>

#include "gateway/core/text.hpp"
#include "gateway/settings/spelling.hpp"
#include "gateway/settings/values.hpp"
#include "storage/live/store.hpp"

namespace edgestate {
namespace {

Ttl to_ttl(const Setting& setting) {
  if (lower_case(setting.text) == "while_online") {
    return Ttl::while_online();
  }
  if (lower_case(setting.text) == "auto") {
    return Ttl::learned();
  }
  return Ttl{to_duration(setting, Duration{1}, "while_online")};
}

Duration to_keep_stale(const Setting& setting) {
  if (lower_case(setting.text) == "forever") {
    return forever;
  }
  return to_duration(setting, Duration::zero(), "forever");
}

GroupOptions to_group_options(const Entry& table) {
  GroupOptions options;
  if (const auto ttl = table.find("ttl")) {
    options.ttl = to_ttl(ttl->setting());
  }
  if (const auto keep_stale = table.find("keep_stale")) {
    options.keep_stale = to_keep_stale(keep_stale->setting());
  }
  if (const auto retained = table.find("retained")) {
    options.retained =
        to_choice<RetainedPolicy>(retained->text(), {{"stale", RetainedPolicy::stale},
                                                     {"fresh", RetainedPolicy::fresh},
                                                     {"ignore", RetainedPolicy::ignore}});
  }
  if (const auto pinned = table.find("pinned")) {
    options.pinned = pinned->boolean();
  }
  if (const auto ignore_offline = table.find("ignore_offline")) {
    options.ignore_offline = ignore_offline->boolean();
  }
  if (const auto max_memory = table.find("max_memory")) {
    options.max_memory = to_size(max_memory->setting(), 1024, limits::most_memory);
  }
  if (const auto field_ttl = table.find("field_ttl")) {
    for (const auto& [pattern, ttl] : field_ttl->pairs()) {
      options.field_ttl.push_back({pattern, to_ttl(ttl.setting())});
    }
  }
  return options;
}

GroupRule to_group(const Entry& table) {
  GroupRule group;
  table.read("name", group.name);
  if (group.name.empty()) {
    table.fail("needs a name, as in name = \"freezers\"");
  }
  table.read("match", group.match);
  table.read("expect", group.expect);
  group.options = to_group_options(table);
  return group;
}

/// Throws for the first group that the store objects to. The store does not say which that is, so
/// this finds it by bisection.
void blame_group(const std::vector<Entry>& tables, const StoreSettings& settings) {
  StoreSettings trial = settings;
  std::size_t good = 0;
  std::size_t bad = tables.size();
  const auto fault_in_first = [&](std::size_t count) {
    trial.groups = settings.groups;
    trial.groups.resize(count);
    return Store::check(trial);
  };
  while (bad - good > 1) {
    const std::size_t middle = good + (bad - good) / 2;
    if (fault_in_first(middle)) {
      bad = middle;
    } else {
      good = middle;
    }
  }
  tables[good].fail(printable(*fault_in_first(bad), 1024));
}

}  // namespace

PartKeys group_keys() {
  return {{.table = "group",
           .keys = {"name", "match", "expect", "ttl", "field_ttl", "keep_stale", "retained",
                    "pinned", "ignore_offline", "max_memory"},
           .repeats = true}};
}

void read_groups(const Entry& top, StoreSettings& settings) {
  const std::vector<Entry> tables = top.tables("group");
  std::set<std::string> names;
  for (const Entry& table : tables) {
    settings.groups.push_back(to_group(table));
    const std::string& name = settings.groups.back().name;
    if (!names.insert(name).second) {
      table.fail(fmt::format("there is already a group named {}; merge the two", in_quotes(name)));
    }
  }
  if (!tables.empty() && Store::check(settings)) {
    blame_group(tables, settings);
  }
}

}  // namespace edgestate
