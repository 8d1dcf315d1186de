#include "gateway/history/outage_list.hpp"

#include <simdjson.h>

#include <algorithm>
#include <memory>
#include <utility>

namespace edgestate::history {
namespace {

/// Judges the kind and the group by searching the text, which is much quicker than parsing it.
class BodyFilter {
 public:
  explicit BodyFilter(const OutageFilter& filter) : kinds_(filter.kinds) {
    if (!filter.group.empty()) {
      // Without the opening quote, as a search is slow for text that begins with a common byte.
      group_member_ = R"(group":)";
      append_json_string(group_member_, filter.group);
    }
  }

  bool operator()(std::string_view body) const {
    if (body.find(group_member_) == std::string_view::npos) {
      return false;
    }
    const auto kind = kind_of(body);
    return kind && (kinds_.empty() || std::ranges::count(kinds_, *kind) > 0);
  }

 private:
  std::vector<OutageKind> kinds_;
  std::string group_member_;
};

class OutagePageReader : public StreamReader {
 public:
  OutagePageReader(const Archive& archive, OutageFilter filter,
                   std::function<void(OutagePage)> done)
      : dates_(archive.timeline.dates()),
        renames_(archive.renames),
        filter_(std::move(filter)),
        done_(std::move(done)) {}

  bool visit(const StreamEntry& entry) override {
    const auto kind = kind_of(entry.body);
    if (!kind) {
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
  if (!filter.kinds.empty() || !filter.group.empty()) {
    query.admits = BodyFilter(filter);
  }
  // A device that was never renamed is saved under one id, so the index alone can filter by it.
  if (archive.renames->all_ids(filter.device).size() == 1) {
    query.subject = filter.device;
  }
  archive.streams.read(std::move(query), std::make_shared<OutagePageReader>(
                                             archive, std::move(filter), std::move(done)));
}

}  // namespace edgestate::history
