#include "gateway/decode/discovery/entity.hpp"

#include <algorithm>
#include <utility>

#include "gateway/core/numbers.hpp"
#include "gateway/decode/words.hpp"

// A note has one row of items for each entity, ended by ";". An item is its length, a colon and its
// text, or "=" for the same as in the row before, which most are. Snapshots keep these notes, so
// new items go at the end of the row.

namespace edgestate::decode::discovery {
namespace {

using Row = std::vector<std::string>;

struct RowWriter {
  void operator()(std::string& text) { row.push_back(std::move(text)); }

  template <typename Number>
  void operator()(Number& number) {
    row.push_back(std::to_string(static_cast<std::uint32_t>(number)));
  }

  template <typename Item>
  void count(std::vector<Item>& items) {
    row.push_back(std::to_string(items.size()));
  }

  Row row;
};

struct RowReader {
  std::string_view next() { return place < row.size() ? std::string_view(row[place++]) : ""; }

  void operator()(std::string& text) { text = next(); }

  template <typename Number>
  void operator()(Number& number) {
    number = static_cast<Number>(parse_number<std::uint32_t>(next()).value_or(0));
  }

  template <typename Item>
  void count(std::vector<Item>& items) {
    items.resize(std::min(parse_number<std::size_t>(next()).value_or(0), row.size()));
  }

  const Row& row;
  std::size_t place = 0;
};

/// Writes or reads each member, so that the two cannot differ in their order.
template <typename Archive>
void transfer(Archive& archive, Entity& entity) {
  const auto each = [&archive](auto&... members) {
    (archive(members), ...);
  };
  Address& address = entity.address;
  each(address.device_topic, address.component, address.node, address.object, entity.unique_id);
  each(entity.info.name, entity.info.area, entity.info.model, entity.info.manufacturer);
  each(entity.recency, entity.expire_after, entity.off_delay, entity.availability_mode);
  each(entity.is_battery, entity.is_migrating);
  archive.count(entity.inputs);
  for (Input& input : entity.inputs) {
    each(input.form, input.part, input.topic, input.template_text, input.unit);
    archive.count(input.words);
    for (std::string& word : input.words) {
      archive(word);
    }
  }
}

bool has_field_input(const Entity& entity) {
  return std::ranges::any_of(entity.inputs,
                             [](const Input& input) { return input.form != Form::availability; });
}

}  // namespace

std::span<const std::string_view> states_of(Form form) {
  static constexpr std::string_view cover[] = {"open", "opening", "closed", "closing", "stopped"};
  static constexpr std::string_view lock[] = {"locked", "locking", "unlocked", "unlocking",
                                              "jammed", "open",    "opening"};
  static constexpr std::string_view tracker[] = {"home", "not_home"};
  switch (form) {
    case Form::cover:
      return cover;
    case Form::lock:
      return lock;
    case Form::tracker:
      return tracker;
    default:
      return {};
  }
}

std::string Address::config_topic() const {
  if (!device_topic.empty()) {
    return device_topic;
  }
  return component + '/' + node + (node.empty() ? "" : "/") + object;
}

std::vector<std::string> field_names(const Entities& entities) {
  // The object comes first, as it is what mostly differs.
  using Key = std::pair<std::string_view, std::string_view>;
  std::vector<Key> used;
  used.reserve(entities.size());
  for (const Entity& entity : entities) {
    if (has_field_input(entity)) {
      used.emplace_back(entity.address.object, entity.address.component);
    }
  }
  std::ranges::sort(used);
  const bool has_repeats = std::ranges::adjacent_find(used) != used.end();

  std::vector<std::string> names;
  names.reserve(entities.size());
  for (const Entity& entity : entities) {
    const Address& address = entity.address;
    std::string& name = names.emplace_back(address.component);
    if (has_repeats && !address.node.empty() &&
        std::ranges::equal_range(used, Key{address.object, address.component}).size() > 1) {
      name.append(".").append(address.node);
    }
    name.append(".").append(address.object);
  }
  return names;
}

DeviceInfo merged_info(const Entities& entities) {
  DeviceInfo info;
  for (const auto member :
       {&DeviceInfo::name, &DeviceInfo::area, &DeviceInfo::model, &DeviceInfo::manufacturer}) {
    const Entity* latest = nullptr;
    for (const Entity& entity : entities) {
      if (!(entity.info.*member).empty() &&
          (latest == nullptr || entity.recency > latest->recency)) {
        latest = &entity;
      }
    }
    info.*member = latest != nullptr ? latest->info.*member : "";
  }
  return info;
}

std::string pack(Entities entities) {
  std::string note;
  Row before;
  for (Entity& entity : entities) {
    RowWriter writer;
    writer.row.reserve(before.size());
    transfer(writer, entity);
    for (std::size_t i = 0; i < writer.row.size(); ++i) {
      if (i < before.size() && writer.row[i] == before[i]) {
        note += '=';
      } else {
        note.append(std::to_string(writer.row[i].size())).append(":").append(writer.row[i]);
      }
    }
    note += ';';
    before = std::move(writer.row);
  }
  return note;
}

Entities unpack(std::string_view note) {
  Entities entities;
  // Texts may hold semicolons too, so this is only a guess, and is kept small.
  entities.reserve(std::min<std::size_t>(std::ranges::count(note, ';') + 1, 64));
  Row row;
  std::size_t place = 0;
  while (!note.empty()) {
    if (note.front() == ';') {
      row.resize(std::exchange(place, 0));
      RowReader reader{row};
      transfer(reader, entities.emplace_back());
      note.remove_prefix(1);
      continue;
    }
    row.resize(std::max(row.size(), ++place));
    if (note.front() == '=') {
      note.remove_prefix(1);
      continue;
    }
    const std::size_t colon = note.find(':');
    const auto length = parse_number<std::size_t>(note.substr(0, colon));
    if (colon == note.npos || !length || *length > note.size() - colon - 1) {
      break;
    }
    row[place - 1] = note.substr(colon + 1, *length);
    note.remove_prefix(colon + 1 + *length);
  }
  return entities;
}

}  // namespace edgestate::decode::discovery
