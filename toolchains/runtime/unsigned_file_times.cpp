// The stat functions for a 32-bit time_t. glibc's own fail on a file that is dated after 2038.

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

namespace {

timespec low_bits(statx_timestamp time) {
  return {static_cast<time_t>(time.tv_sec), static_cast<long>(time.tv_nsec)};
}

int describe_file(int folder, const char* path, int flags, struct stat64* out) {
  struct statx file {};
  if (statx(folder, path, flags | AT_NO_AUTOMOUNT, STATX_BASIC_STATS, &file) != 0) {
    return -1;
  }
  *out = {};
  out->st_dev = makedev(file.stx_dev_major, file.stx_dev_minor);
  out->st_rdev = makedev(file.stx_rdev_major, file.stx_rdev_minor);
  out->st_ino = file.stx_ino;
  out->st_mode = file.stx_mode;
  out->st_nlink = file.stx_nlink;
  out->st_uid = file.stx_uid;
  out->st_gid = file.stx_gid;
  out->st_size = file.stx_size;
  out->st_blksize = file.stx_blksize;
  out->st_blocks = file.stx_blocks;
  out->st_atim = low_bits(file.stx_atime);
  out->st_mtim = low_bits(file.stx_mtime);
  out->st_ctim = low_bits(file.stx_ctime);
  return 0;
}

}  // namespace

extern "C" int __wrap_stat64(const char* path, struct stat64* out) {
  return describe_file(AT_FDCWD, path, 0, out);
}

extern "C" int __wrap_lstat64(const char* path, struct stat64* out) {
  return describe_file(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, out);
}

extern "C" int __wrap_fstat64(int descriptor, struct stat64* out) {
  return describe_file(descriptor, "", AT_EMPTY_PATH, out);
}
