#include "gateway/client/descendants.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

namespace edgestate::client {
namespace {

/// 0 if the process has gone.
pid_t parent_of(const std::filesystem::path& process) {
  // "pid (name) state parent ...", where the name may hold anything.
  std::string stat;
  std::getline(std::ifstream(process / "stat"), stat, '\0');
  std::istringstream after_name(stat.substr(stat.rfind(')') + 1));
  char state = 0;
  pid_t parent = 0;
  after_name >> state >> parent;
  return parent;
}

}  // namespace

void signal_descendants(int signal) {
  std::multimap<pid_t, pid_t> children;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    if (const pid_t process = std::atoi(entry.path().filename().c_str()); process > 0) {
      children.emplace(parent_of(entry.path()), process);
    }
  }
  std::vector<pid_t> family{getpid()};
  for (std::size_t next = 0; next < family.size(); ++next) {
    while (const auto child = children.extract(family[next])) {
      kill(child.mapped(), signal);
      family.push_back(child.mapped());
    }
  }
}

}  // namespace edgestate::client
