#include "gateway/history/outage_list.hpp"

#include <simdjson.h>

#include <algorithm>
#include <memory>
#include <utility>

namespace edgestate::history {
namespace {

class OutagePageReader : public StreamReader {
 public:
  OutagePageReader(const Archive& archive, OutageFilter filter,
                   std::function<void(OutagePage)> done)
      : dates_(archive.timeline.dates()),
        renames_(archive.renames),
        filter_(std::move(filter)),
        done_(std::move(done)) {
    if (!filter_.group.empty()) {
      group_member_ = R"("group":)";
      append_json_string(group_member_, filter_.group);
    }
  }

  bool visit(const StreamEntry& entry) override {
    const auto kind = kind_of(entry);
    // Searching the text is several times as quick as parsing it.
    if (!kind || entry.body.find(group_member_) == std::string::npos ||
        (!filter_.kinds.empty() && std::ranges::count(filter_.kinds, *kind) == 0)) {
      return true;
    }
    const bool has_device = kind == OutageKind::device || kind == OutageKind::bridge;
    const std::string_view device =
        has_device ? renames_->present_id(entry.key.subject, entry.key.from) : "";
    if (!filter_.device.empty() && device != filter_.device) {
      return true;
    }
    if (page_.outages.size() == filter_.limit) {
      page_.next = std::move(last_key_);
      return false;
    }
    last_key_ = entry.key;
    page_.outages.push_back(to_outage(entry, *kind, device));
    return true;
  }

  void deliver(const std::optional<std::string>& failure) override {
    page_.failure = failure;
    done_(std::move(page_));
  }

 private:
  Outage to_outage(const StreamEntry& entry, OutageKind kind, std::string_view device) {
    const auto body = parser_.parse(entry.body);
    const auto text = [&](std::string_view key) {
      std::string_view value;
      return body[key].get(value) == simdjson::SUCCESS ? std::string(value) : "";
    };
    return {.kind = kind,
            .device = std::string(device),
            .status = text("status"),
            .reason = text("reason"),
            .from = dates_.shown(entry.key.from),
            .to = entry.to ? std::optional(dates_.shown(*entry.to)) : std::nullopt,
            .removed = text("removed")};
  }

  Dates dates_;
  std::shared_ptr<const Renames> renames_;
  OutageFilter filter_;
  std::function<void(OutagePage)> done_;
  std::string group_member_;
  simdjson::dom::parser parser_;
  StreamKey last_key_;
  OutagePage page_;
};

}  // namespace

void list_outages(const Archive& archive, OutageFilter filter,
                  std::function<void(OutagePage)> done) {
  const Dates& dates = archive.timeline.dates();
  StreamQuery query{.ends_from = archive.oldest, .newest_first = true, .after = filter.after};
  if (filter.since) {
    query.ends_from = std::max(query.ends_from, dates.saved(*filter.since));
  }
  if (filter.until) {
    query.last = dates.saved(*filter.until);
  }
  // With a subject, the read passes over the index alone.
  if (filter.kinds == std::vector{OutageKind::broker} ||
      filter.kinds == std::vector{OutageKind::gateway}) {
    query.subject = name_of(filter.kinds.front());
  } else if (archive.renames->all_ids(filter.device).size() == 1) {
    query.subject = filter.device;
  }
  archive.streams.read(std::move(query), std::make_shared<OutagePageReader>(
                                             archive, std::move(filter), std::move(done)));
}

}  // namespace edgestate::history
