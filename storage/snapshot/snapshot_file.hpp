#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string_view>
#include <utility>

namespace edgestate::snapshot {

/// An open file descriptor, or -1.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  ~Descriptor();
  Descriptor(Descriptor&& other) noexcept;
  Descriptor& operator=(Descriptor&& other) noexcept;

  int number() const { return number_; }

 private:
  int number_;
};

/// Throws `SnapshotError` for another program's database, or one of a newer format.
void check_identity(const std::filesystem::path& path, std::uint32_t application,
                    std::uint32_t version);

/// Opens a regular file and checks its identity from its first bytes. Asking SQLite could change a
/// file that is not ours. Throws `SnapshotError`.
Descriptor open_checked(const std::filesystem::path& path, int flags);

/// Where SQLite keeps the "-wal", "-shm" or "-journal" of a database.
std::filesystem::path companion(const std::filesystem::path& path, std::string_view suffix);

/// Changes when a file is written to, replaced or deleted. Empty and absent files are all zeros.
struct FileStamp {
  std::uint64_t inode = 0;
  std::int64_t bytes = 0;
  std::int64_t modified_s = 0;
  std::int64_t modified_ns = 0;

  friend bool operator==(const FileStamp&, const FileStamp&) = default;
};

/// An exclusive lock on the snapshot file, which keeps other gateways out. Failures throw
/// `SnapshotError`.
///
/// Closing any descriptor of a file drops the locks that SQLite holds on it in this process, so no
/// connection may be open when the claim is renewed or ends.
class SnapshotFile {
 public:
  /// Creates an empty file if there is none.
  explicit SnapshotFile(const std::filesystem::path& path);

  /// Absolute, with links resolved.
  const std::filesystem::path& path() const { return path_; }
  /// The errno that writing to the file or its folder would meet, or 0.
  int write_denial() const;
  /// Whether the path no longer leads to the claimed file.
  bool moved() const;
  /// The stamps of the file and of its WAL.
  std::array<FileStamp, 2> stamps() const;
  /// Drops the lock, and locks the file that is at the path now, creating it if needed.
  void reclaim();
  /// Renames a corrupt file, with its WAL, and returns the new name. `moved()` is then true.
  std::filesystem::path set_aside();
  /// The name from the last `set_aside`, returned only once.
  std::optional<std::filesystem::path> take_set_aside() { return std::exchange(set_aside_, {}); }
  /// Copies the file, with its WAL, and returns the copy's name once it is on disk.
  std::filesystem::path keep_copy() const;

 private:
  std::filesystem::path unused_name(std::string_view label) const;

  std::filesystem::path path_;
  Descriptor claim_;
  std::optional<std::filesystem::path> set_aside_;
};

}  // namespace edgestate::snapshot
