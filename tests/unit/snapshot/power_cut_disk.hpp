#pragma once

#include <atomic>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "rig.hpp"

namespace edgestate::test {

/// A disk that loses power at a chosen change. Each write since a file's last sync then lands
/// whole, not at all, or torn: sector by sector old, new or garbage.
class PowerCutDisk {
 public:
  PowerCutDisk(const Machine& machine, unsigned changes_before_cut)
      : machine_(machine),
        changes_left_(changes_before_cut),
        disk_([this](const snapshot::FileChange& change) { return watch(change); }) {
    for (const char* suffix : {"", "-wal", "-journal"}) {
      files_[machine.file(suffix)].synced = read_file(machine.file(suffix));
    }
  }

  bool has_power() const { return has_power_; }

  /// Leaves the files as the next boot finds them. Nothing may have them open.
  void settle(std::mt19937& random) {
    fs::remove(machine_.file("-shm"));
    for (auto& [path, file] : files_) {
      // Mostly all but a few land, or next to none.
      const auto odds_of_landing = random() % 9;
      for (Pending& change : file.pending) {
        if (random() % 8 < odds_of_landing) {
          change.land_in(file.synced);
        } else if (!change.truncates && random() % 2 == 0) {
          change.tear(file.synced, random);
        }
      }
      fs::remove(path);
      if (!file.synced.empty()) {
        write_file(path, file.synced);
      }
    }
  }

 private:
  struct Pending {
    bool truncates = false;
    std::size_t offset = 0;
    std::string bytes;

    void land_in(std::string& content) const {
      content.resize(truncates ? offset : std::max(content.size(), offset + bytes.size()));
      content.replace(offset, bytes.size(), bytes);
    }

    void tear(std::string& content, std::mt19937& random) const {
      constexpr std::size_t sector = 512;
      for (std::size_t done = 0; done < bytes.size();) {
        Pending part{.offset = offset + done,
                     .bytes = bytes.substr(done, sector - (offset + done) % sector)};
        done += part.bytes.size();
        const auto fate = random() % 3;
        if (fate == 0) {
          part.bytes.assign(part.bytes.size(), static_cast<char>(random()));
        }
        if (fate != 1) {
          part.land_in(content);
        }
      }
    }
  };

  struct File {
    std::string synced;
    std::vector<Pending> pending;
  };

  int watch(const snapshot::FileChange& change) {
    using Kind = snapshot::FileChange::Kind;
    if (changes_left_ == 0) {
      has_power_ = false;
      return SQLITE_IOERR;
    }
    --changes_left_;
    File& file = files_[std::string(change.path)];
    if (change.kind == Kind::remove) {
      file = {};
    } else if (change.kind == Kind::sync) {
      for (const Pending& pending : std::exchange(file.pending, {})) {
        pending.land_in(file.synced);
      }
    } else {
      file.pending.push_back({change.kind == Kind::truncate,
                              static_cast<std::size_t>(change.offset), std::string(change.bytes)});
    }
    return SQLITE_OK;
  }

  const Machine& machine_;
  std::map<std::string, File> files_;
  unsigned changes_left_;
  std::atomic<bool> has_power_ = true;
  FaultyDisk disk_;
};

}  // namespace edgestate::test
