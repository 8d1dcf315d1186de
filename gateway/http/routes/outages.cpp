#include <fmt/core.h>

#include <algorithm>

#include "gateway/core/json_writer.hpp"
#include "gateway/core/text.hpp"
#include "gateway/http/paging.hpp"
#include "gateway/http/past_parameters.hpp"

namespace edgestate::http {
namespace {

history::OutageKind parse_outage_kind(std::string_view name) {
  const auto& names = history::outage_kind_names;
  const auto* const found = std::ranges::find(names, lower_case(name));
  if (found == names.end()) {
    throw Problem(400, fmt::format("kind must be device, bridge, broker or gateway, not \"{}\"",
                                   printable(name)));
  }
  return static_cast<history::OutageKind>(found - names.begin());
}

history::OutageFilter parse_outage_filter(const Call& call) {
  const Request& request = call.request;
  const TimeRange range = time_range(call);
  history::OutageFilter filter{.since = range.since,
                               .until = range.until,
                               .device = std::string(request.parameter("device").value_or("")),
                               .group = std::string(request.parameter("group").value_or("")),
                               .limit = page_size(request)};
  for (const std::string_view name : split_list(request.parameter("kind").value_or(""))) {
    filter.kinds.push_back(parse_outage_kind(name));
  }
  if (const auto cursor = page_cursor(request, 1)) {
    filter.after = {WallTime{Duration{cursor->numbers[0]}}, cursor->id};
  }
  return filter;
}

Response outages_response(const history::OutagePage& page) {
  return object_response([&](JsonWriter& json) {
    json.begin_array("outages");
    for (const history::Outage& outage : page.outages) {
      json.begin_object();
      json.member("kind", name_of(outage.kind));
      json.member_or_null("device", outage.device);
      json.member_or_null("status", outage.status);
      json.member_or_null("reason", outage.reason);
      json.member("from", outage.from);
      json.member("to", outage.to);
      if (!outage.removed.empty()) {
        json.member("removed", outage.removed);
      }
      json.end_object();
    }
    json.end_array();
    std::string next;
    if (page.next) {
      next = PageCursor{{page.next->from.time_since_epoch().count()}, page.next->subject}.text();
    }
    json.member_or_null("next", next);
  });
}

}  // namespace

void list_outages(const Call& call) {
  call.services.history.list_outages(
      parse_outage_filter(call), [reply = call.reply](const history::OutagePage& page) {
        reply->send(page.failure ? unreadable(*page.failure) : outages_response(page));
      });
}

}  // namespace edgestate::http
