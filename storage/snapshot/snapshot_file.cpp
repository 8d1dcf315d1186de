#include "storage/snapshot/snapshot_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <string>
#include <utility>

#include "storage/snapshot/format.hpp"
#include "storage/snapshot/snapshotter.hpp"

namespace edgestate::snapshot {
namespace {

namespace fs = std::filesystem;

std::string last_system_error() {
  return std::generic_category().message(errno);
}

[[noreturn]] void refuse_unwritable(const fs::path& path, const std::string& cause) {
  throw SnapshotError("cannot write the snapshot file " + path.string() + ": " + cause +
                      "; its folder must exist and both must be writable by this user, or choose "
                      "another file with --db");
}

std::uint32_t big_endian(std::string_view bytes) {
  std::uint32_t number = 0;
  for (const char byte : bytes) {
    number = number << 8 | static_cast<unsigned char>(byte);
  }
  return number;
}

void flush_to_disk(const fs::path& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.number() < 0 || fsync(file.number()) != 0) {
    throw std::system_error(errno, std::generic_category());
  }
}

FileStamp stamp_of(const fs::path& path) {
  struct stat status {};
  // A mere reader can leave an empty WAL behind.
  if (stat(path.c_str(), &status) != 0 || status.st_size == 0) {
    return {};
  }
  return {status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

}  // namespace

Descriptor::~Descriptor() {
  if (number_ >= 0) {
    close(number_);
  }
}

Descriptor::Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

Descriptor& Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

void check_identity(const fs::path& path, std::uint32_t application, std::uint32_t version) {
  if (application != application_id) {
    throw SnapshotError(path.string() +
                        " is another program's database, not an edgestate snapshot; choose "
                        "another file with --db");
  }
  if (version > format_version) {
    throw SnapshotError(path.string() + " is in the newer snapshot format " +
                        std::to_string(version) + ", and this edgestate reads format " +
                        std::to_string(format_version) +
                        "; upgrade edgestate, or choose another file with --db");
  }
}

Descriptor open_checked(const fs::path& path, int flags) {
  // Without O_NONBLOCK, opening a named pipe would hang.
  Descriptor file(open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0644));
  if (file.number() < 0 && (flags & O_CREAT) != 0) {
    refuse_unwritable(path, last_system_error());
  }
  struct stat status {};
  if (file.number() < 0 || fstat(file.number(), &status) != 0) {
    const std::string cause = last_system_error();
    throw SnapshotError("cannot read " + path.string() + ": " + cause + "; check --db");
  }
  if (!S_ISREG(status.st_mode)) {
    throw SnapshotError(path.string() + " is not a regular file; name one with --db");
  }
  std::array<char, 72> bytes{};
  const std::string_view header(bytes.data(), bytes.size());
  if (pread(file.number(), bytes.data(), bytes.size(), 0) == std::ssize(bytes) &&
      header.starts_with("SQLite format 3")) {
    check_identity(path, big_endian(header.substr(68, 4)), big_endian(header.substr(60, 4)));
  }
  return file;
}

fs::path companion(const fs::path& path, std::string_view suffix) {
  return fs::path(path) += suffix;
}

SnapshotFile::SnapshotFile(const fs::path& path) : path_(path) {
  reclaim();
  path_ = fs::canonical(path);
  // Wrong permissions will not fix themselves, so refuse to start. A read-only disk is only
  // reported, and the gateway runs on.
  if (write_denial() == EACCES) {
    refuse_unwritable(path_, std::generic_category().message(EACCES));
  }
}

int SnapshotFile::write_denial() const {
  for (const fs::path& needed : {path_, path_.parent_path()}) {
    if (faccessat(AT_FDCWD, needed.c_str(), W_OK, AT_EACCESS) != 0) {
      return errno;
    }
  }
  return 0;
}

bool SnapshotFile::moved() const {
  struct stat claimed {};
  struct stat named {};
  return fstat(claim_.number(), &claimed) != 0 || stat(path_.c_str(), &named) != 0 ||
         claimed.st_dev != named.st_dev || claimed.st_ino != named.st_ino;
}

std::array<FileStamp, 2> SnapshotFile::stamps() const {
  return {stamp_of(path_), stamp_of(companion(path_, "-wal"))};
}

void SnapshotFile::reclaim() {
  claim_ = Descriptor();
  Descriptor file = open_checked(path_, O_RDONLY | O_CREAT);
  // flock is apart from SQLite's own locks, so readers never notice it.
  if (flock(file.number(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) {
      refuse_unwritable(path_, last_system_error());
    }
    throw SnapshotError(path_.string() +
                        " is in use by another edgestate; stop that one, or choose another file "
                        "with --db");
  }
  claim_ = std::move(file);
}

fs::path SnapshotFile::unused_name(std::string_view label) const {
  for (unsigned number = 1;; ++number) {
    fs::path name = companion(path_, "." + std::string(label) + "-" + std::to_string(number));
    if (!fs::exists(name) && !fs::exists(companion(name, "-wal"))) {
      return name;
    }
  }
}

fs::path SnapshotFile::set_aside() {
  try {
    fs::path name = unused_name("corrupt");
    for (const char* suffix : {"-wal", "-shm", "-journal", ""}) {
      if (fs::exists(companion(path_, suffix))) {
        fs::rename(companion(path_, suffix), companion(name, suffix));
      }
    }
    flush_to_disk(path_.parent_path());
    set_aside_ = name;
    return name;
  } catch (const std::system_error& error) {
    throw SnapshotError(path_.string() + " is corrupt and cannot be set aside: " +
                        error.code().message() + "; check the disk");
  }
}

fs::path SnapshotFile::keep_copy() const {
  fs::path name = unused_name("earlier");
  try {
    for (const char* suffix : {"-wal", ""}) {
      if (fs::exists(companion(path_, suffix))) {
        fs::copy_file(companion(path_, suffix), companion(name, suffix));
        flush_to_disk(companion(name, suffix));
      }
    }
    flush_to_disk(path_.parent_path());
    return name;
  } catch (const std::system_error& error) {
    std::error_code ignored;
    fs::remove(name, ignored);
    fs::remove(companion(name, "-wal"), ignored);
    throw SnapshotError("not all of " + path_.string() +
                        " fits in max_memory, and no copy of it can be kept: " +
                        error.code().message() + "; raise max_memory, or make room on the disk");
  }
}

}  // namespace edgestate::snapshot
