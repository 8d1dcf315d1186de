#include "gateway/mqtt/link_records.hpp"

#include <algorithm>
#include <charconv>
#include <utility>

#include "gateway/mqtt/heartbeat.hpp"

namespace edgestate {
namespace {

constexpr std::string_view id_key = "id";
constexpr std::string_view heartbeat_key = "heartbeat";
constexpr std::string_view filter_key_start = "filter ";

// A retained topic's record: it holds a message, has just been cleared, or was cleared long ago.
constexpr std::string_view topic_stands = "true";
constexpr std::string_view topic_cleared = "false";
constexpr std::string_view topic_given_up = "null";

// How long a cleared topic is still watched. By then a hung broker has been noticed, and a newer
// heartbeat has been sent, which exposes any save from before the clearing as an older one.
constexpr Duration clearing_period = heartbeat_period + Duration{10'000};
constexpr std::size_t most_given_up_topics = 4096;
// Above what the devices with desired values and the groups can need at one time.
constexpr std::size_t most_retained_topics = 30'000 + most_given_up_topics;

}  // namespace

LinkRecords::LinkRecords(Persistence& persistence) : records_(persistence.records("link")) {
  records_.for_each([this](std::string_view key, std::string_view value) {
    if (key == id_key && value.size() > 2) {
      // Letters and digits, in quotes.
      memory_.gateway_id = value.substr(1, value.size() - 2);
    } else if (key == heartbeat_key) {
      std::from_chars(value.data(), value.data() + value.size(), memory_.heartbeat);
    } else if (key.starts_with(filter_key_start)) {
      memory_.filters.emplace_back(key.substr(filter_key_start.size()));
    }
  });
}

Link::Start LinkRecords::start(const std::optional<LastRun>& last_run,
                               const ClockState& clock) const {
  Link::Start start{.memory = memory_};
  if (last_run && last_run->clock.boot_id == clock.boot_id) {
    start.heard_until = last_run->active_at;
  } else if (last_run && last_run->clock.synchronised && clock.synchronised) {
    start.heard_until =
        std::min(clock.to_boot(last_run->clock.to_wall(last_run->active_at)), BootTime{});
  }
  return start;
}

void LinkRecords::keep(const LinkMemory& memory) {
  const LinkMemory before = std::exchange(memory_, memory);
  heartbeat_is_kept_ = heartbeat_is_kept_ && memory.heartbeat == before.heartbeat;
  if (memory.gateway_id == before.gateway_id && memory.filters == before.filters) {
    return;
  }
  records_.put(id_key, '"' + memory.gateway_id + '"');
  for (const std::string& filter : before.filters) {
    records_.erase(std::string(filter_key_start) + filter);
  }
  for (const std::string& filter : memory.filters) {
    records_.put(std::string(filter_key_start) + filter, "true");
  }
  if (!memory.filters.empty()) {
    // Saved at once, or a crash would lose the id of the broker's kept session. The snapshotter
    // reports a failure itself.
    records_.save([](const std::optional<SnapshotFailure>& /*failure*/) {});
  }
}

void LinkRecords::note_stored_message() {
  if (!std::exchange(heartbeat_is_kept_, true)) {
    records_.put(heartbeat_key, std::to_string(memory_.heartbeat));
  }
}

RetainedTopics::RetainedTopics(Persistence& persistence)
    : records_(persistence.records("retained")) {
  records_.for_each([this](std::string_view topic, std::string_view state) {
    if (state == topic_cleared) {
      just_cleared_.emplace(topic);
    } else if (state == topic_given_up) {
      given_up_.emplace_back(topic);
    }
  });
}

bool RetainedTopics::contains(std::string_view topic) const {
  const auto state = records_.find(topic);
  return state && (broker_went_back_ || *state != topic_given_up);
}

void RetainedTopics::note(const Publication& publication) {
  const std::string& topic = publication.topic;
  const auto state = records_.find(topic);
  if (!publication.retain || (!state && records_.size() >= most_retained_topics)) {
    return;
  }
  if (state == topic_given_up) {
    std::erase(given_up_, topic);
  }
  const bool clears = publication.payload.empty();
  records_.put(topic, std::string(clears ? topic_cleared : topic_stands));
  cleared_before_.erase(topic);
  if (clears) {
    just_cleared_.insert(topic);
  } else {
    just_cleared_.erase(topic);
  }
}

void RetainedTopics::on_connection(bool connected, BootTime now) {
  just_cleared_.merge(cleared_before_);
  broker_went_back_ = false;
  period_ends_ = connected ? now + clearing_period : BootTime::max();
}

void RetainedTopics::step(BootTime now) {
  if (now < period_ends_) {
    return;
  }
  period_ends_ = now + clearing_period;
  for (const std::string& topic :
       std::exchange(cleared_before_, std::exchange(just_cleared_, {}))) {
    records_.put(topic, std::string(topic_given_up));
    given_up_.push_back(topic);
  }
  while (given_up_.size() > most_given_up_topics) {
    records_.erase(given_up_.front());
    given_up_.pop_front();
  }
}

}  // namespace edgestate
