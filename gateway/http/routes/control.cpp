#include <variant>

#include "gateway/control/control.hpp"
#include "gateway/http/device_json.hpp"
#include "gateway/http/routes.hpp"

namespace edgestate::http {
namespace {

using control::Refusal;

unsigned status_for(Refusal::Kind kind) {
  switch (kind) {
    case Refusal::Kind::malformed:
      return 400;
    case Refusal::Kind::not_found:
      return 404;
    case Refusal::Kind::conflict:
      return 409;
    case Refusal::Kind::too_large:
      return 413;
    case Refusal::Kind::impossible:
      return 422;
    case Refusal::Kind::locked:
      return 423;
    case Refusal::Kind::busy:
      return 503;
    case Refusal::Kind::full:
      return 507;
    case Refusal::Kind::disk_failed:
      break;
  }
  return 500;
}

Response response_to(const Refusal& refusal) {
  return problem(status_for(refusal.kind()), refusal.what());
}

Response response_to(const control::Grant& grant) {
  return object_response([&](JsonWriter& json) {
    json.member("lease", grant.id);
    json.member("fence", grant.fence);
    json.member("holds", grant.holds);
    json.member("ttl_s", grant.ttl);
  });
}

/// The id in the `Lease` header. An empty one, as from an unset shell variable, counts as none.
std::optional<std::string_view> lease_shown(const Call& call) {
  const auto id = call.request.header("lease");
  return id && !id->empty() ? id : std::nullopt;
}

control::Leases::Answer lease_answer(const Call& call) {
  return [reply = call.reply](const auto& outcome) {
    reply->send(std::visit([](const auto& held) { return response_to(held); }, outcome));
  };
}

void abandon_if_gone(const Call& call, control::Leases::Ticket ticket) {
  call.reply->on_gone(
      [&leases = call.services.control.leases(), ticket] { leases.abandon(ticket); });
}

/// The device as it is now. It may have been deleted while the save was under way.
Response device_now(const Services& services, const std::string& id) {
  const std::optional<DeviceView> device = services.store.find(id, boot_now());
  if (!device) {
    return problem(404, "the device has been deleted");
  }
  Response response;
  append_device(response.body, *device, services.clock);
  return response;
}

}  // namespace

void with_refusals_as_problems(const std::function<void()>& serve) {
  try {
    serve();
  } catch (const Refusal& refusal) {
    throw Problem(status_for(refusal.kind()), refusal.what());
  }
}

void check_lease_allows_deletion(const Call& call) {
  if (control::is_lease_record(call.id)) {
    throw Problem(400, "an id whose second segment is empty is reserved");
  }
  const std::optional<DeviceView> device = call.services.store.find(call.id, call.now);
  if (device && !control::read_desired(*device).empty()) {
    with_refusals_as_problems(
        [&] { call.services.control.leases().admit(call.id, lease_shown(call)); });
  }
}

void patch_desired(const Call& call) {
  const auto answer = [reply = call.reply, &services = call.services,
                       id = std::string(call.id)](const std::optional<Refusal>& refusal) {
    reply->send(refusal ? response_to(*refusal) : device_now(services, id));
  };
  with_refusals_as_problems([&] {
    call.services.control.desired().write(
        call.id, control::parse_desired_patch(call.request.body, call.request.parameter("ttl")),
        lease_shown(call), answer);
  });
}

void take_lease(const Call& call) {
  with_refusals_as_problems([&] {
    control::Leases& leases = call.services.control.leases();
    control::LeaseRequest request = control::parse_lease_request(call.request.body);
    const std::optional<std::string_view> id = lease_shown(call);
    abandon_if_gone(call, id ? leases.reenter(*id, request, lease_answer(call))
                             : leases.acquire(std::move(request), lease_answer(call)));
  });
}

void list_leases(const Call& call) {
  call.reply->send(object_response([&](JsonWriter& json) {
    json.begin_array("leases");
    for (const control::LeaseSummary& lease : call.services.control.leases().list()) {
      json.begin_object();
      json.member("owner", lease.owner);
      json.member("devices", lease.devices);
      json.member("fence", lease.fence);
      json.member("expires_in_s", lease.time_left);
      json.end_object();
    }
    json.end_array();
  }));
}

void break_lease(const Call& call) {
  const auto device = call.request.parameter("device");
  if (!device) {
    throw Problem(400, "name a device of the lease, as in /api/v1/leases?device=barn/valve");
  }
  const auto answer = [reply = call.reply](const std::optional<SnapshotFailure>& failure) {
    reply->send(failure ? response_to(Refusal(*failure)) : Response{.status = 204});
  };
  with_refusals_as_problems([&] { call.services.control.leases().break_lease(*device, answer); });
}

void renew_lease(const Call& call) {
  with_refusals_as_problems([&] {
    const std::optional<Duration> ttl = control::parse_lease_request(call.request.body).ttl;
    abandon_if_gone(call, call.services.control.leases().renew(call.id, ttl, lease_answer(call)));
  });
}

void release_lease(const Call& call) {
  with_refusals_as_problems([&] {
    call.services.control.leases().release(call.id,
                                           [reply = call.reply] { reply->send({.status = 204}); });
  });
}

}  // namespace edgestate::http
