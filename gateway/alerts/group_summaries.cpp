#include "gateway/alerts/group_summaries.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include "gateway/alerts/home_assistant.hpp"
#include "gateway/core/json_writer.hpp"

namespace edgestate {
namespace {

constexpr Duration look_period{500};
// A large fleet is counted less often, so that counting takes a fixed, small share of the CPU.
constexpr std::uint64_t visits_per_millisecond = 20;
// The wait after connecting. Until the broker has replayed its retained "online" messages, their
// devices would be counted as problems.
constexpr Duration replay_allowance{1000};

/// A group's summary, with as many ids of problem devices as fit in `most_bytes`.
std::string summary_json(const alerts::Tally& tally, std::size_t most_bytes) {
  constexpr std::string_view closing = "]}";
  std::string json = fmt::format(R"({{"ok":{},"online":{},"problems":{},"devices":[)",
                                 tally.problems == 0, tally.online, tally.problems);
  for (const std::string& id : tally.problem_ids) {
    const std::string item = (json.ends_with('[') ? "" : ",") + json_string(id);
    if (json.size() + item.size() + closing.size() > most_bytes) {
      break;
    }
    json += item;
  }
  return json.append(closing);
}

}  // namespace

GroupSummaries::GroupSummaries(Store& store, Options options, Publisher& publisher)
    : store_(store),
      options_(std::move(options)),
      publisher_(publisher),
      topic_stem_(options_.prefix + "/groups/") {
  store_.add_listener(*this);
}

GroupSummaries::~GroupSummaries() {
  store_.remove_listener(*this);
}

bool GroupSummaries::step(BootTime now) {
  if (!counting_) {
    if (!connected_ || now < next_look_) {
      return false;
    }
    next_look_ = now + look_period;
    if (!std::exchange(changed_, false) && !count_->outdated()) {
      return false;
    }
    count_.emplace(store_);
  }
  counting_ = !count_->advance(now);
  if (!counting_) {
    const Duration rest{count_->visited() / visits_per_millisecond};
    next_look_ = now + std::max(look_period, rest);
    if (!publish_changes()) {
      changed_ = true;
    }
  }
  return counting_;
}

void GroupSummaries::notice_retained(std::string_view topic) {
  if (!topic.starts_with(topic_stem_) || published_.size() >= 2 * limits::groups) {
    return;
  }
  const std::string_view level = topic.substr(topic_stem_.size());
  const bool could_be_ours =
      level.find('/') == std::string_view::npos && level.size() <= 3 * limits::name_bytes;
  if (could_be_ours && published_.emplace(level, "").second) {
    changed_ = true;
  }
}

void GroupSummaries::on_problem(const DeviceView& /*device*/) {
  changed_ = true;
}

void GroupSummaries::on_remove(const DeviceView& /*device*/, Removal /*cause*/) {
  changed_ = true;
}

void GroupSummaries::on_bridge(std::string_view /*bridge*/, bool /*online*/, BootTime /*now*/) {
  changed_ = true;
}

void GroupSummaries::on_reassessed(BootTime /*now*/) {
  changed_ = true;
}

void GroupSummaries::on_broker(bool connected, BootTime now) {
  connected_ = connected;
  counting_ = false;
  changed_ = true;
  next_look_ = now + replay_allowance;
  // The broker may have come back empty.
  gateway_announced_ = false;
  published_problems_.reset();
  for (auto& [level, payload] : published_) {
    payload.clear();
  }
}

// Returns false if the queue to the broker was full, so that it must be tried again.
bool GroupSummaries::publish_changes() {
  if (options_.home_assistant && !gateway_announced_) {
    gateway_announced_ = publisher_.publish(home_assistant::gateway_sensor(options_.prefix)) &&
                         publisher_.publish(home_assistant::problems_sensor(options_.prefix));
    if (!gateway_announced_) {
      return false;
    }
  }
  if (options_.home_assistant && !publish_problem_count()) {
    return false;
  }
  std::set<std::string> gone;
  for (const auto& [level, payload] : published_) {
    gone.insert(level);
  }
  for (const auto& [name, tally] : count_->tallies()) {
    const std::string level = alerts::topic_level(name);
    gone.erase(level);
    const std::size_t room = publisher_.largest_payload(topic_stem_ + level);
    if (!publish_summary(level, summary_json(tally, room))) {
      return false;
    }
  }
  return std::ranges::all_of(gone, [this](const auto& level) { return clear_summary(level); });
}

bool GroupSummaries::publish_problem_count() {
  std::uint64_t problems = 0;
  for (const auto& [name, tally] : count_->tallies()) {
    problems += tally.problems;
  }
  if (problems != published_problems_ &&
      !publisher_.publish(home_assistant::problem_count(options_.prefix, problems))) {
    return false;
  }
  published_problems_ = problems;
  return true;
}

bool GroupSummaries::publish_summary(const std::string& level, const std::string& payload) {
  std::string& held = published_[level];
  if (held == payload) {
    return true;
  }
  if (options_.home_assistant && held.empty() &&
      !publisher_.publish(home_assistant::group_sensor(options_.prefix, level))) {
    return false;
  }
  if (!publisher_.publish({topic_stem_ + level, payload, /*retain=*/true})) {
    return false;
  }
  held = payload;
  return true;
}

bool GroupSummaries::clear_summary(const std::string& level) {
  if (options_.home_assistant &&
      !publisher_.publish(
          {home_assistant::group_sensor(options_.prefix, level).topic, "", /*retain=*/true})) {
    return false;
  }
  if (!publisher_.publish({topic_stem_ + level, "", /*retain=*/true})) {
    return false;
  }
  published_.erase(level);
  return true;
}

}  // namespace edgestate
