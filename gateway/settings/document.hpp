#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/settings/error.hpp"
#include "gateway/settings/keys.hpp"

namespace edgestate {

/// Reading it as the wrong type throws a `ConfigError`. Keys match in any letter case.
class Entry {
 public:
  /// The top of the file. Throws if it is not TOML, or has a key that is not among `keys`.
  static Entry parse(std::string_view text, const std::filesystem::path& file,
                     const KnownKeys& keys);

  std::optional<Entry> find(std::string_view key) const;
  /// The `[key]` table, which is empty if the file has none.
  Entry table(std::string_view key) const;
  /// The `[[key]]` tables.
  std::vector<Entry> tables(std::string_view key) const;
  /// The elements of an array. Any other value stands for a list of itself.
  std::vector<Entry> elements() const;
  /// The values of a table whose keys are the user's own, in the file's order. `a.b` is one key.
  std::vector<std::pair<std::string, Entry>> pairs() const;

  /// Sets `target` if this table has the key. Strings must not be empty.
  void read(std::string_view key, std::string& target) const;
  void read(std::string_view key, std::vector<std::string>& target) const;
  void read(std::string_view key, bool& target) const;

  /// A string that is not empty.
  std::string string() const;
  bool boolean() const;
  /// A string, which may be empty.
  Setting text() const;
  /// A string or a number.
  Setting setting() const;
  /// A path; a relative one starts at the file's folder.
  Setting path() const;
  /// The folder that the file is in.
  std::filesystem::path folder() const;
  /// A string, number or boolean, as JSON.
  std::string json() const;

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  struct Node;

  explicit Entry(Node node);

  std::shared_ptr<const Node> node_;
};

}  // namespace edgestate
