#include "gateway/mqtt/link_report.hpp"

#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <spdlog/spdlog.h>

#include "storage/clock/system_clock.hpp"

namespace edgestate {

LinkReport::LinkReport(Inbox& inbox, const std::string& url, std::vector<std::string> filters)
    : inbox_(inbox),
      status_{.broker = url,
              .problem = fmt::format("still connecting to {}", url),
              .since = boot_now(),
              .filters = std::move(filters)},
      received_(status_) {}

void LinkReport::set_connected(const Terms& terms) {
  status_.connected = true;
  status_.version = terms.version_5 ? "5" : "3.1.1";
  status_.since = boot_now();
  status_.reconnects = connections_++;
  logged_problems_.clear();
  spdlog::info("connected to the broker at {} (MQTT {}, QoS {}{})", status_.broker, status_.version,
               terms.qos, terms.retain ? "" : ", no retained messages");
}

void LinkReport::set_disconnected(const std::string& problem) {
  log_once(problem);
  if (std::exchange(status_.connected, false)) {
    status_.since = boot_now();
  }
  status_.problem = problem;
}

void LinkReport::set_filters(std::vector<std::string> filters) {
  status_.filters = std::move(filters);
  status_.refused_filters.clear();
}

bool LinkReport::set_warnings(const std::vector<std::string>& warnings) {
  const std::string problem = fmt::to_string(fmt::join(warnings, "; "));
  if (problem == std::exchange(status_.problem, problem)) {
    return false;
  }
  for (const std::string& warning : warnings) {
    log_once(warning);
  }
  return true;
}

void LinkReport::send(std::function<void()> in_same_task) {
  inbox_.push_task([this, copy = status_, in_same_task = std::move(in_same_task)] {
    received_ = copy;
    in_same_task();
  });
}

void LinkReport::log_once(const std::string& problem) {
  constexpr std::size_t most_logged = 64;
  if (logged_problems_.size() < most_logged && logged_problems_.insert(problem).second) {
    spdlog::warn("{}", problem);
  }
}

}  // namespace edgestate
