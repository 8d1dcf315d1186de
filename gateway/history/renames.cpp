#include "gateway/history/renames.hpp"

#include <fmt/core.h>
#include <simdjson.h>

#include <algorithm>
#include <utility>

#include "gateway/core/json_writer.hpp"

namespace edgestate::history {
namespace {

constexpr std::size_t most_renames = 4096;

}  // namespace

// An id may have several links. The one in force at `at` is the first to end after it.
std::string_view Renames::follow(const Links& links, std::string_view id, WallTime at) {
  const Link* held = nullptr;
  for (auto [link, end] = links.equal_range(id); link != end; ++link) {
    if (link->second.until > at && (held == nullptr || link->second.until < held->until)) {
      held = &link->second;
    }
  }
  return held == nullptr ? id : held->id;
}

std::string_view Renames::present_id(std::string_view id, WallTime at) const {
  return follow(to_present_, id, at);
}

std::string_view Renames::id_at(std::string_view id, WallTime at) const {
  return follow(to_former_, id, at);
}

std::vector<std::string> Renames::all_ids(std::string_view id) const {
  std::vector<std::string> ids{std::string(id)};
  for (auto [link, end] = to_former_.equal_range(id); link != end; ++link) {
    if (std::ranges::count(ids, link->second.id) == 0) {
      ids.push_back(link->second.id);
    }
  }
  return ids;
}

void Renames::load(const Records& records) {
  *this = {};
  simdjson::dom::parser parser;
  records.for_each([&](std::string_view /*key*/, std::string_view value) {
    const auto record = parser.parse(value.data(), value.size());
    std::string_view from;
    std::string_view to;
    std::int64_t at = 0;
    if (record["from"].get(from) == simdjson::SUCCESS &&
        record["to"].get(to) == simdjson::SUCCESS && record["at"].get(at) == simdjson::SUCCESS) {
      link(from, to, WallTime{Duration{at}});
    }
  });
}

void Renames::add(Records& records, std::string_view from, std::string_view to, WallTime at) {
  if (records.size() >= most_renames) {
    std::vector<std::string> oldest;
    records.scan("", most_renames / 4, [&](std::string_view key, std::string_view /*value*/) {
      oldest.emplace_back(key);
    });
    for (const std::string& key : oldest) {
      records.erase(key);
    }
    load(records);
  }
  std::string record;
  JsonWriter json(record);
  json.begin_object();
  json.member("from", from);
  json.member("to", to);
  json.member("at", at.time_since_epoch().count());
  json.end_object();
  // The keys sort in the order of the renames, even within one millisecond.
  records.put(fmt::format("{:016}.{:04}", at.time_since_epoch().count(), records.size()),
              std::move(record));
  link(from, to, at);
}

void Renames::link(std::string_view from, std::string_view to, WallTime at) {
  std::vector<Link> former;
  while (const auto node = to_former_.extract(std::string(from))) {
    former.push_back(node.mapped());
  }
  for (const Link& earlier : former) {
    for (auto [link, end] = to_present_.equal_range(earlier.id); link != end; ++link) {
      if (link->second.id == from) {
        link->second.id = to;
      }
    }
    to_former_.emplace(to, earlier);
  }
  to_present_.emplace(from, Link{at, std::string(to)});
  to_former_.emplace(to, Link{at, std::string(from)});
}

}  // namespace edgestate::history
