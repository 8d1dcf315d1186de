#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

namespace edgestate::snapshot {

/// A change that SQLite is about to make to a file.
struct FileChange {
  enum class Kind : std::uint8_t { write, truncate, sync, remove };

  Kind kind = Kind::write;
  std::string_view path;
  /// Where a write starts, or the size that a truncation leaves.
  std::int64_t offset = 0;
  std::string_view bytes;
};

/// An SQLite VFS that shows each change to a watcher, then passes it to the default VFS. It must
/// outlive the connections that use it.
class WatchedVfs {
 public:
  /// Returns `SQLITE_OK` to let the change happen, or the error that it fails with.
  using Watcher = std::function<int(const FileChange&)>;

  explicit WatchedVfs(Watcher watcher);
  ~WatchedVfs();
  WatchedVfs(const WatchedVfs&) = delete;
  WatchedVfs& operator=(const WatchedVfs&) = delete;

  const char* name() const;
  /// The errno of the last change that the disk refused since the previous call, or 0.
  int take_system_code();

  struct Layer;

 private:
  std::unique_ptr<Layer> layer_;
};

}  // namespace edgestate::snapshot
