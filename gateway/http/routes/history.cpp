#include <fmt/core.h>

#include "gateway/core/json_writer.hpp"
#include "gateway/core/text.hpp"
#include "gateway/http/past_parameters.hpp"

namespace edgestate::http {
namespace {

/// Why the field cannot be charted; empty if it can.
std::string_view obstacle_to_chart(const DeviceView& device, std::string_view field) {
  std::string_view obstacle = "no_such_field";
  device.for_each_reading([&](const Reading& reading) {
    if (reading.name == field) {
      obstacle = number_in(reading.value) ? "" : "not_a_number";
    }
  });
  return obstacle;
}

void write_why_empty(JsonWriter& json, bool is_empty, std::string_view obstacle) {
  if (is_empty) {
    json.member("why_empty", obstacle.empty() ? "no_fresh_reading" : obstacle);
  }
}

void send_points(const Call& call, std::string_view field) {
  const auto unix_ms = [&](BootTime at) {
    return call.services.clock.to_wall(at).time_since_epoch().count();
  };
  const DeviceView device = named_device(call);
  history::RecentPoints& recent = call.services.history.recent();
  const history::RecentPoints::Chart chart = recent.ask(device, field);

  call.reply->send(object_response([&](JsonWriter& json) {
    json.begin_array("points");
    for (const history::RecentPoints::Point& point : chart.points) {
      json.begin_array();
      json.value(unix_ms(point.at));
      json.value(to_value(point.value));
      json.end_array();
    }
    json.end_array();
    json.begin_array("gaps");
    for (const history::RecentPoints::Gap& gap : chart.gaps) {
      json.begin_array();
      json.value(unix_ms(gap.from));
      json.value(gap.to ? std::optional(unix_ms(*gap.to)) : std::nullopt);
      json.end_array();
    }
    json.end_array();
    write_why_empty(json, chart.points.empty(),
                    recent.has_room_for_any() ? obstacle_to_chart(device, field) : "off");
  }));
}

Response buckets_response(const history::BucketList& list, std::string_view obstacle) {
  return object_response([&](JsonWriter& json) {
    json.member("step_s", history::bucket_length);
    json.begin_array("buckets");
    for (const auto& [start, bucket] : list.buckets) {
      json.begin_array();
      json.value(start.time_since_epoch().count());
      for (const double number : {bucket.min, bucket.mean, bucket.max}) {
        json.value(history::plain_number(number));
      }
      json.end_array();
    }
    json.end_array();
    write_why_empty(json, list.buckets.empty(), obstacle);
  });
}

void send_buckets(const Call& call, history::BucketQuery query) {
  History& history = call.services.history;
  const auto device = call.services.store.find(call.id, call.now);
  std::string_view obstacle = "off";
  if (device && history.is_saved()) {
    obstacle = obstacle_to_chart(*device, query.field);
    if (obstacle.empty() && !history.follow(*device, query.field)) {
      obstacle = "no_room";
    }
  }
  // Buckets outlast their device, so only an id with neither is unknown.
  const std::string unknown =
      device ? "" : fmt::format("there is no device \"{}\"", printable(call.id));
  history.read_buckets(std::move(query), call.now,
                       [reply = call.reply, obstacle, unknown](const history::BucketList& list) {
                         if (list.failure) {
                           reply->send(unreadable(*list.failure));
                         } else if (list.buckets.empty() && !unknown.empty()) {
                           reply->send(problem(404, unknown));
                         } else {
                           reply->send(buckets_response(list, obstacle));
                         }
                       });
}

}  // namespace

void get_history(const Call& call) {
  const auto field = call.request.parameter("field");
  if (!field) {
    throw Problem(400, "name a reading with ?field=");
  }
  const TimeRange range = time_range(call);
  if (range.since) {
    const WallTime now = call.services.clock.to_wall(call.now);
    send_buckets(call, {.device = std::string(call.id),
                        .field = std::string(*field),
                        .since = *range.since,
                        .until = range.until.value_or(now)});
  } else if (range.until) {
    throw Problem(400, "until needs since");
  } else {
    send_points(call, *field);
  }
}

}  // namespace edgestate::http
