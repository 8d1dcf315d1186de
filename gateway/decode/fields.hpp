#pragma once

#include <array>
#include <bitset>
#include <cstddef>
#include <initializer_list>
#include <memory_resource>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/decode/json.hpp"
#include "storage/live/evidence.hpp"
#include "storage/live/settings.hpp"

namespace edgestate::decode {

/// Far more than a device can hold, since a message may also delete or repeat fields.
inline constexpr std::size_t max_changes = 4 * limits::fields;

/// A cheap test for repeated names, with false alarms. It spares most payloads the full search.
class RepeatCheck {
 public:
  void add(std::string_view name);
  /// False only if no name was added twice.
  bool may_repeat() const { return may_repeat_; }

 private:
  std::bitset<1024> seen_;
  bool may_repeat_ = false;
};

/// The field changes of the message in hand. Names and values are views: of the topic, the parsed
/// payload, or text given to `keep`. Limits throw `Rejection`.
class Fields {
 public:
  /// Forgets the changes and all kept text.
  void reset();

  /// A copy of the text that lasts until `reset`.
  std::string_view keep(std::string_view text) {
    return keep(std::initializer_list<std::string_view>{text});
  }
  std::string_view keep(std::initializer_list<std::string_view> pieces);
  /// Memory for a decoder's working data, which lasts until `reset`.
  std::pmr::memory_resource* arena() { return &arena_; }

  /// The payload time of the changes added from here on.
  void set_time(std::optional<Moment> measured) { measured_ = measured; }
  /// Gives a payload time, if there is one, to the changes added so far.
  void date_all(std::optional<Moment> measured);

  /// No value deletes the field and all under it.
  void set(std::string_view name, const std::optional<Value>& value);
  /// An object flattens under the name, null deletes, "no reading" marks, and absence adds nothing.
  void add(std::string_view name, const Json& value);
  /// As `add`, for a one-field payload: `text` counts if it did not parse as `json`.
  void add_bare(std::string_view name, Json json, std::string_view text);

  void mark(std::string_view name, FieldMark::Kind kind = FieldMark::Kind::no_reading);

  /// Flattens an object's members, with no prefix. `wanted(key, value)` picks among them.
  template <typename Wanted>
  void add_members(Json object, Wanted wanted) {
    flatten(object, 1, wanted);
  }
  void add_members(Json object) { flatten(object, 1, every_member); }

  std::vector<FieldChange>& changes() { return changes_; }
  std::vector<FieldMark>& marks() { return marks_; }

 private:
  /// A member of an object that is being flattened, and the range of changes that it made.
  struct Member {
    std::string_view key;
    std::size_t first = 0;
    std::size_t end = 0;
  };

  static constexpr auto every_member = [](std::string_view, const Json&) {
    return true;
  };

  template <typename Wanted>
  void flatten(Json object, std::size_t depth, Wanted& wanted) {
    const std::size_t first_member = members_.size();
    RepeatCheck keys;
    object.for_each_member([&](std::string_view key, const Json& value) {
      if (!wanted(key, value)) {
        return;
      }
      keys.add(key);
      const std::size_t first = changes_.size();
      add_nested(key, value, depth);
      Member& member = members_.emplace_back();
      member.key = key;
      member.first = first;
      member.end = changes_.size();
    });
    if (keys.may_repeat()) {
      drop_repeated(first_member);
    }
    members_.resize(first_member);
  }

  /// `depth` counts the containers around the value.
  void add_nested(std::string_view key, const Json& value, std::size_t depth);
  void add_other(std::string_view key, const Json& value, std::size_t depth);
  FieldChange& add_change(std::string_view name);
  std::string_view full_name(std::string_view key);
  std::string_view with_prefix(std::string_view key);
  /// Of the members with one key, takes out the changes of all but the last.
  void drop_repeated(std::size_t first_member);

  std::vector<FieldChange> changes_;
  std::vector<FieldMark> marks_;
  std::optional<Moment> measured_;
  std::vector<Member> members_;
  /// The names of the objects around the current member, each with its dot.
  std::string prefix_;
  std::string array_text_;
  std::array<std::byte, 16384> arena_start_{};
  std::pmr::monotonic_buffer_resource arena_{arena_start_.data(), arena_start_.size()};
};

}  // namespace edgestate::decode
