#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "storage/clock/system_clock.hpp"
#include "storage/live/settings.hpp"
#include "storage/live/value.hpp"

namespace edgestate {

inline double in_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

inline std::string json_string(std::string_view text) {
  std::string json;
  append_json_string(json, text);
  return json;
}

/// Appends compact JSON to a string, and minds the commas. All text must be valid UTF-8.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : out_(out) {}

  void begin_object() { open('{'); }
  void begin_object(std::string_view name) { key(name).open('{'); }
  void end_object() { close('}'); }
  void begin_array() { open('['); }
  void begin_array(std::string_view name) { key(name).open('['); }
  void end_array() { close(']'); }

  template <typename T>
  void member(std::string_view name, const T& content) {
    key(name).value(content);
  }

  /// `json` is written as it stands.
  void member_as_json(std::string_view name, std::string_view json) { key(name).next() += json; }

  /// Empty text becomes null.
  void member_or_null(std::string_view name, std::string_view text) {
    member(name, text.empty() ? std::nullopt : std::optional(text));
  }

  void value(const Value& content) { append_json(next(), content); }
  void value(std::nullopt_t /*none*/) { next() += "null"; }
  void value(WallTime at) { value(format_time(at)); }

  /// In seconds.
  void value(Duration duration) {
    if (duration.count() % 1000 == 0) {
      value(duration.count() / 1000);
    } else {
      value(in_seconds(duration));
    }
  }

  void value(Ttl ttl) {
    if (ttl.is_while_online()) {
      value("while_online");
    } else {
      value(ttl.length());
    }
  }

  void value(std::span<const std::string> texts) {
    begin_array();
    for (const std::string& text : texts) {
      value(text);
    }
    end_array();
  }

  template <typename T>
  void value(const std::optional<T>& content) {
    if (content) {
      value(*content);
    } else {
      value(std::nullopt);
    }
  }

 private:
  std::string& next() {
    if (needs_comma_) {
      out_ += ',';
    }
    needs_comma_ = true;
    return out_;
  }

  JsonWriter& key(std::string_view name) {
    append_json_string(next(), name);
    out_ += ':';
    needs_comma_ = false;
    return *this;
  }

  void open(char bracket) {
    next() += bracket;
    needs_comma_ = false;
  }

  void close(char bracket) {
    out_ += bracket;
    needs_comma_ = true;
  }

  std::string& out_;
  bool needs_comma_ = false;
};

}  // namespace edgestate
