#include <fmt/core.h>

#include "gateway/core/json_writer.hpp"
#include "gateway/core/text.hpp"
#include "gateway/http/routes.hpp"
#include "gateway/http/routes/alerts.hpp"

namespace edgestate::http {
namespace {

/// Messages can quote a path or a broker's words, which need not be UTF-8.
std::string shown(std::string_view message) {
  return printable(message, 1024);
}

void write_group(JsonWriter& json, const GroupStats& group) {
  json.begin_object();
  json.member("name", group.name);
  json.member("devices", group.devices);
  json.member("online", group.online);
  json.member("silent", group.silent);
  json.member("offline", group.offline);
  json.member("missing", group.missing);
  json.member("problems", group.problems);
  json.member("used_bytes", group.used_bytes);
  json.member("max_bytes", group.max_bytes);
  json.member("pinned", group.pinned);
  json.member("ttl_s", group.ttl);
  if (group.keep_stale >= forever) {
    json.member("keep_stale_s", "forever");
  } else {
    json.member("keep_stale_s", group.keep_stale);
  }
  json.end_object();
}

void write_mqtt(JsonWriter& json, const Services& services, const IngestStats& ingest) {
  const LinkStatus link = services.link_status();
  json.begin_object("mqtt");
  json.member("connected", link.connected);
  json.member("received", ingest.applied + ingest.ignored + ingest.rejected);
  json.member("applied", ingest.applied);
  json.member("ignored", ingest.ignored);
  json.member("rejected", ingest.rejected);
  json.member("replayed", ingest.replayed);
  json.member("broker", shown(link.broker));
  json.member_or_null("version", link.version);
  json.member_or_null("problem", shown(link.problem));
  json.member("since", services.clock.to_wall(link.since));
  json.member("filters", link.filters);
  json.member("refused_filters", link.refused_filters);
  json.member("reconnects", link.reconnects);
  json.member("blocked_s", link.blocked);
  json.member("dropped_incoming", link.dropped_incoming);
  json.member("dropped_outgoing", link.dropped_outgoing);
  json.member("dropped_by_broker", link.dropped_by_broker);
  json.member("distrusted_times", ingest.distrusted_times);
  json.member("late_readings", ingest.late_readings);
  json.end_object();
}

void write_sources(JsonWriter& json, const IngestStats& ingest) {
  json.begin_array("sources");
  for (const SourceStats& source : ingest.sources) {
    json.begin_object();
    json.member("name", source.name);
    json.member_or_null("preset", source.preset);
    json.member("filters", source.filters);
    json.member("messages", source.messages);
    json.member_or_null("advice", shown(source.advice));
    json.end_object();
  }
  json.end_array();
}

void write_store(JsonWriter& json, const StoreStats& store) {
  json.begin_object("store");
  json.member("devices", store.devices);
  json.member("used_bytes", store.used_bytes);
  json.member("max_bytes", store.max_bytes);
  json.member("expired", store.expired);
  json.member("evicted", store.evicted);
  json.member("queue_entries", store.queue_entries);
  json.end_object();
}

void write_snapshot(JsonWriter& json, const Call& call, const SnapshotStatus& snapshot) {
  json.begin_object("snapshot");
  if (snapshot.last) {
    json.member("last", call.services.clock.to_wall(*snapshot.last));
    json.member("last_age_s", call.now - *snapshot.last);
  } else {
    json.member("last", std::nullopt);
    json.member("last_age_s", std::nullopt);
  }
  json.member("bytes_written", snapshot.bytes_written);
  json.member("interval_s", snapshot.interval);
  json.member_or_null("error", snapshot.failure ? shown(snapshot.failure->cause) : "");
  json.member_or_null("warning", shown(snapshot.warning.value_or("")));
  json.end_object();
}

void write_mirror(JsonWriter& json, const MirrorStatus& mirror) {
  json.begin_object("mirror");
  json.member("connected", mirror.connected);
  json.member("synced", mirror.synced);
  json.member("lag_s", mirror.lag);
  json.member("backlog", mirror.backlog);
  json.member("writes", mirror.writes);
  json.member("resyncs", mirror.resyncs);
  json.member("field_ttls", mirror.field_ttls);
  json.member_or_null("error", mirror.error);
  json.end_object();
}

}  // namespace

void get_health(const Call& call) {
  std::string causes;
  const LinkStatus link = call.services.link_status();
  if (!link.connected) {
    causes = "not connected to the broker" + (link.problem.empty() ? "" : ": " + link.problem);
  } else if (link.hears_nothing()) {
    causes = link.problem;
  }
  if (const auto failure = call.services.snapshots.status().failure) {
    causes += fmt::format("{}snapshots fail: {}", causes.empty() ? "" : "; ", failure->cause);
  }
  if (!causes.empty()) {
    throw Problem(503, shown(causes));
  }
  call.reply->send(object_response([&](JsonWriter& json) {
    json.member("status", "ok");
    if (!link.problem.empty()) {
      json.member("warning", shown(link.problem));
    }
  }));
}

void list_groups(const Call& call) {
  call.reply->send(object_response([&](JsonWriter& json) {
    json.begin_array("groups");
    for (const GroupStats& group : call.services.store.groups()) {
      write_group(json, group);
    }
    json.end_array();
  }));
}

void get_stats(const Call& call) {
  const Services& services = call.services;
  const IngestStats ingest = services.ingest.stats();
  const SnapshotStatus snapshot = services.snapshots.status();
  call.reply->send(object_response([&](JsonWriter& json) {
    json.member("version", version());
    json.member("uptime_s", call.now - services.started);
    json.member("now", services.clock.to_wall(call.now));
    json.begin_object("clock");
    json.member("synchronised", services.clock.synchronised);
    json.member("awaiting", snapshot.awaiting_clock);
    json.end_object();
    write_mqtt(json, services, ingest);
    write_sources(json, ingest);
    write_store(json, services.store.stats());
    write_snapshot(json, call, snapshot);
    json.begin_object("history");
    json.member("saved", services.history.is_saved());
    json.end_object();
    write_alert_stats(json, services);
    if (services.mirror) {
      write_mirror(json, services.mirror->status());
    }
  }));
}

void list_rejects(const Call& call) {
  const Services& services = call.services;
  call.reply->send(object_response([&](JsonWriter& json) {
    json.begin_array("rejects");
    for (const UnappliedMessage& reject : services.ingest.rejects()) {
      json.begin_object();
      json.member("at", services.clock.to_wall(reject.at));
      json.member("topic", reject.topic);
      json.member("cause", reject.cause);
      json.member("payload", reject.payload);
      json.member("messages", reject.messages);
      json.end_object();
    }
    json.end_array();
    json.begin_array("ignored");
    for (const UnappliedMessage& ignored : services.ingest.ignored()) {
      json.begin_object();
      json.member("at", services.clock.to_wall(ignored.at));
      json.member("topic", ignored.topic);
      json.member("cause", ignored.cause);
      json.member("messages", ignored.messages);
      json.end_object();
    }
    json.end_array();
    json.begin_array("unclaimed");
    for (const UnappliedMessage& unclaimed : services.ingest.unclaimed()) {
      json.begin_object();
      json.member("at", services.clock.to_wall(unclaimed.at));
      json.member("topic", shown(unclaimed.topic));
      json.member("messages", unclaimed.messages);
      json.end_object();
    }
    json.end_array();
  }));
}

void post_snapshot(const Call& call) {
  call.snapshot_waiters.add(call.reply, {.body = R"({"status":"saved"})"});
}

}  // namespace edgestate::http
