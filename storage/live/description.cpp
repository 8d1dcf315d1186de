#include "storage/live/description.hpp"

#include <array>
#include <charconv>
#include <utility>

#include "storage/live/settings.hpp"

// A note is a row of items, each a letter, the length of its text, a colon and that text, as in
// "n7:Freezerf11:temperatureu3:°C". A unit belongs to the field before it.

namespace edgestate {
namespace {

constexpr std::array<std::pair<char, std::string DeviceInfo::*>, 5> info_items{{
    {'n', &DeviceInfo::name},
    {'a', &DeviceInfo::area},
    {'m', &DeviceInfo::model},
    {'v', &DeviceInfo::manufacturer},
    {'p', &DeviceInfo::power},
}};

void append_item(std::string& note, char letter, std::string_view text) {
  std::size_t length = std::min(text.size(), limits::name_bytes);
  // Not in the middle of a character.
  while (length > 0 && length < text.size() && (text[length] & 0xC0) == 0x80) {
    --length;
  }
  note += letter;
  note += std::to_string(length);
  note += ':';
  note += text.substr(0, length);
}

/// Takes the first item off the note. Returns false if there is no whole one.
bool take_item(std::string_view& note, char& letter, std::string_view& text) {
  const std::size_t colon = note.find(':', 1);
  if (colon == std::string_view::npos) {
    return false;
  }
  std::size_t length = 0;
  const char* end = std::from_chars(note.data() + 1, note.data() + colon, length).ptr;
  if (end != note.data() + colon || length > note.size() - colon - 1) {
    return false;
  }
  letter = note.front();
  text = note.substr(colon + 1, length);
  note.remove_prefix(colon + 1 + length);
  return true;
}

}  // namespace

void Description::fill_from(Description other) {
  for (const auto& [letter, member] : info_items) {
    if ((info.*member).empty()) {
      info.*member = std::move(other.info.*member);
    }
  }
  if (units.empty()) {
    units.swap(other.units);
  }
  units.merge(other.units);
  batteries.merge(other.batteries);
}

std::string Description::pack() const {
  std::string note;
  for (const auto& [letter, member] : info_items) {
    if (!(info.*member).empty()) {
      append_item(note, letter, info.*member);
    }
  }
  for (const auto& [field, unit] : units) {
    append_item(note, 'f', field);
    append_item(note, 'u', unit);
  }
  for (const std::string& field : batteries) {
    append_item(note, 'b', field);
  }
  return note;
}

Description Description::unpack(std::string_view note) {
  Description description;
  std::string_view field;
  std::string_view text;
  for (char letter = 0; take_item(note, letter, text);) {
    if (letter == 'f') {
      field = text;
    } else if (letter == 'u') {
      description.units.emplace_hint(description.units.end(), field, text);
    } else if (letter == 'b') {
      description.batteries.emplace(text);
    }
    for (const auto& [wanted, member] : info_items) {
      if (letter == wanted) {
        description.info.*member = text;
      }
    }
  }
  return description;
}

}  // namespace edgestate
