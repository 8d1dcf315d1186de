#include "storage/snapshot/watched_vfs.hpp"

#include <sqlite3.h>

#include <cerrno>
#include <string>
#include <utility>

namespace edgestate::snapshot {

struct WatchedVfs::Layer : sqlite3_vfs {
  sqlite3_vfs* below = nullptr;
  Watcher watcher;
  std::string name;
  int system_code = 0;
};

namespace {

/// The file of the VFS below follows this in the same allocation.
struct alignas(8) WatchedFile : sqlite3_file {
  WatchedVfs::Layer* layer;
  const char* path;
};

sqlite3_file* file_below(sqlite3_file* file) {
  return reinterpret_cast<sqlite3_file*>(static_cast<WatchedFile*>(file) + 1);
}

template <auto Method, typename... Arguments>
auto pass_down(sqlite3_file* file, Arguments... arguments) {
  sqlite3_file* below = file_below(file);
  return (below->pMethods->*Method)(below, arguments...);
}

template <auto Method, typename... Arguments>
int announce_and_make(FileChange change, sqlite3_file* file, Arguments... arguments) {
  const auto* watched = static_cast<WatchedFile*>(file);
  change.path = watched->path == nullptr ? "" : watched->path;
  if (const int error = watched->layer->watcher(change); error != SQLITE_OK) {
    return error;
  }
  const int result = pass_down<Method>(file, arguments...);
  if (result != SQLITE_OK) {
    watched->layer->system_code = errno;
  }
  return result;
}

int watched_write(sqlite3_file* file, const void* data, int size, sqlite3_int64 offset) {
  const std::string_view bytes(static_cast<const char*>(data), size);
  const FileChange change{FileChange::Kind::write, {}, offset, bytes};
  return announce_and_make<&sqlite3_io_methods::xWrite>(change, file, data, size, offset);
}

int watched_truncate(sqlite3_file* file, sqlite3_int64 size) {
  const FileChange change{FileChange::Kind::truncate, {}, size};
  return announce_and_make<&sqlite3_io_methods::xTruncate>(change, file, size);
}

int watched_sync(sqlite3_file* file, int flags) {
  return announce_and_make<&sqlite3_io_methods::xSync>({FileChange::Kind::sync}, file, flags);
}

// Version 2 has what WAL needs, and no memory-mapped access that could bypass the watcher.
const sqlite3_io_methods watched_methods = {
    .iVersion = 2,
    .xClose = pass_down<&sqlite3_io_methods::xClose>,
    .xRead = pass_down<&sqlite3_io_methods::xRead>,
    .xWrite = watched_write,
    .xTruncate = watched_truncate,
    .xSync = watched_sync,
    .xFileSize = pass_down<&sqlite3_io_methods::xFileSize>,
    .xLock = pass_down<&sqlite3_io_methods::xLock>,
    .xUnlock = pass_down<&sqlite3_io_methods::xUnlock>,
    .xCheckReservedLock = pass_down<&sqlite3_io_methods::xCheckReservedLock>,
    .xFileControl = pass_down<&sqlite3_io_methods::xFileControl>,
    .xSectorSize = pass_down<&sqlite3_io_methods::xSectorSize>,
    .xDeviceCharacteristics = pass_down<&sqlite3_io_methods::xDeviceCharacteristics>,
    .xShmMap = pass_down<&sqlite3_io_methods::xShmMap>,
    .xShmLock = pass_down<&sqlite3_io_methods::xShmLock>,
    .xShmBarrier = pass_down<&sqlite3_io_methods::xShmBarrier>,
    .xShmUnmap = pass_down<&sqlite3_io_methods::xShmUnmap>,
};

int watched_open(sqlite3_vfs* vfs, const char* path, sqlite3_file* file, int flags, int* granted) {
  auto* watched = static_cast<WatchedFile*>(file);
  watched->layer = static_cast<WatchedVfs::Layer*>(vfs);
  watched->path = path;
  sqlite3_vfs* below = watched->layer->below;
  const int result = below->xOpen(below, path, file_below(file), flags, granted);
  // SQLite closes a file that has methods, even if opening it failed.
  watched->pMethods = file_below(file)->pMethods == nullptr ? nullptr : &watched_methods;
  return result;
}

int watched_delete(sqlite3_vfs* vfs, const char* path, int sync_folder) {
  const auto* layer = static_cast<WatchedVfs::Layer*>(vfs);
  const int error = layer->watcher({FileChange::Kind::remove, path});
  return error != SQLITE_OK ? error : layer->below->xDelete(layer->below, path, sync_folder);
}

}  // namespace

WatchedVfs::WatchedVfs(Watcher watcher) : layer_(std::make_unique<Layer>()) {
  layer_->below = sqlite3_vfs_find(nullptr);
  layer_->watcher = std::move(watcher);
  layer_->name = "watched-" + std::to_string(reinterpret_cast<std::uintptr_t>(this));

  sqlite3_vfs& vfs = *layer_;
  vfs = *layer_->below;
  vfs.zName = name();
  vfs.szOsFile += static_cast<int>(sizeof(WatchedFile));
  vfs.xOpen = watched_open;
  vfs.xDelete = watched_delete;
  sqlite3_vfs_register(&vfs, 0);
}

WatchedVfs::~WatchedVfs() {
  sqlite3_vfs_unregister(layer_.get());
}

int WatchedVfs::take_system_code() {
  return std::exchange(layer_->system_code, 0);
}

const char* WatchedVfs::name() const {
  return layer_->name.c_str();
}

}  // namespace edgestate::snapshot
