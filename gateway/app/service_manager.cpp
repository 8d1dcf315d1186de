#include "gateway/app/service_manager.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <system_error>

#include <spdlog/spdlog.h>

namespace edgestate {
namespace {

std::string variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::optional<Duration> read_watchdog_period() {
  const std::string pid = variable("WATCHDOG_PID");
  const std::chrono::microseconds timeout{std::atoll(variable("WATCHDOG_USEC").c_str())};
  if (timeout.count() <= 0 || (!pid.empty() && pid != std::to_string(getpid()))) {
    return std::nullopt;
  }
  return std::chrono::floor<Duration>(timeout / 2);
}

}  // namespace

ServiceManager::ServiceManager()
    : address_(variable("NOTIFY_SOCKET")), watchdog_period_(read_watchdog_period()) {
  if (address_.starts_with('@')) {
    address_.front() = '\0';  // An abstract socket.
  }
}

void ServiceManager::ready() const {
  notify("READY=1");
}

void ServiceManager::reloading() const {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  notify(fmt::format("RELOADING=1\nMONOTONIC_USEC={}",
                     std::chrono::floor<std::chrono::microseconds>(now).count()));
}

void ServiceManager::stopping() const {
  notify("STOPPING=1");
}

void ServiceManager::keep_alive(BootTime now) {
  if (watchdog_period_ && now >= next_watchdog_) {
    next_watchdog_ = now + *watchdog_period_;
    notify("WATCHDOG=1");
  }
}

void ServiceManager::notify(std::string_view state) const {
  if (address_.empty()) {
    return;
  }
  sockaddr_un target{.sun_family = AF_UNIX};
  const auto length = static_cast<socklen_t>(
      offsetof(sockaddr_un, sun_path) + address_.copy(target.sun_path, sizeof target.sun_path));
  const int sender = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  if (sendto(sender, state.data(), state.size(), MSG_NOSIGNAL,
             reinterpret_cast<const sockaddr*>(&target), length) < 0) {
    spdlog::warn("cannot notify the service manager: {}", std::generic_category().message(errno));
  }
  close(sender);
}

}  // namespace edgestate
