#include <fmt/core.h>

#include <algorithm>

#include "gateway/control/desired_state.hpp"
#include "gateway/core/text.hpp"
#include "gateway/http/device_json.hpp"
#include "gateway/http/routes.hpp"

namespace edgestate::http {
namespace {

/// A weak tag counts too, since a proxy that compresses a response weakens its tag.
bool lists_tag(std::string_view header, std::string_view tag) {
  return std::ranges::any_of(split_list(header), [&](std::string_view listed) {
    return listed == "*" || listed.substr(listed.starts_with("W/") ? 2 : 0) == tag;
  });
}

void check_preconditions(const Call& call) {
  const auto must_match = call.request.header("if-match");
  const auto must_differ = call.request.header("if-none-match");
  if (!must_match && !must_differ) {
    return;
  }
  const auto device = call.services.store.find(call.id, call.now);
  if (!device) {
    if (must_match) {
      throw Problem(412, "If-Match failed: the device does not exist");
    }
    return;
  }
  const std::string tag = etag_of(*device);
  if (must_match && !lists_tag(*must_match, tag)) {
    throw Problem(412, "If-Match failed: the device has changed, and its ETag is now " + tag);
  }
  if (must_differ && lists_tag(*must_differ, tag)) {
    throw Problem(412, "If-None-Match failed: the device exists, with the ETag " + tag);
  }
}

unsigned status_for(PatchFailure::Kind kind) {
  switch (kind) {
    case PatchFailure::Kind::too_large:
      return 413;
    case PatchFailure::Kind::full:
      return 507;
    case PatchFailure::Kind::damaged:
      break;
  }
  return 400;
}

}  // namespace

DeviceView named_device(const Call& call) {
  const auto device = call.services.store.find(call.id, call.now);
  if (!device) {
    throw Problem(404, fmt::format("there is no device \"{}\"", printable(call.id)));
  }
  return *device;
}

void get_device(const Call& call) {
  if (call.request.flag("touch", true)) {
    call.services.store.touch(call.id, call.now);
  }
  const DeviceView device = named_device(call);
  const std::string tag = etag_of(device);
  Response response{.headers = {{"ETag", tag}}};
  if (lists_tag(call.request.header("if-none-match").value_or(""), tag)) {
    response.status = 304;
  } else {
    append_device(response.body, device, call.services.clock);
  }
  call.reply->send(std::move(response));
}

void patch_device(const Call& call) {
  check_preconditions(call);
  if (const auto failure = call.services.ingest.patch(call.id, call.request.body, call.now)) {
    throw Problem(status_for(failure->kind), printable(failure->cause, 1024));
  }
  const DeviceView device = named_device(call);
  Response response{.headers = {{"ETag", etag_of(device)}}};
  append_device(response.body, device, call.services.clock);
  call.reply->send(std::move(response));
}

void delete_device(const Call& call) {
  check_preconditions(call);
  check_lease_allows_deletion(call);
  // A hidden bridge, or a device that is already missing, has nothing for a user to delete.
  const auto stored = call.services.store.find(call.id, call.now, Scope::stored);
  if (stored && stored->facts().placeholder && control::read_desired(*stored).empty()) {
    call.reply->send({.status = 204});
    return;
  }
  const Outcome outcome =
      call.services.store.observe({.device = call.id, .evidence = Evidence::removal}, call.now)
          .outcome;
  if (outcome != Outcome::applied) {
    throw Problem(400, std::string(describe(outcome)));
  }
  call.reply->send({.status = 204});
}

}  // namespace edgestate::http
