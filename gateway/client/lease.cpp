#include "gateway/client/lease.hpp"

#include <fmt/core.h>
#include <simdjson.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "gateway/client/api.hpp"
#include "gateway/client/failure.hpp"
#include "gateway/client/guard.hpp"
#include "gateway/client/listing.hpp"
#include "gateway/core/text.hpp"
#include "storage/clock/system_clock.hpp"
#include "storage/live/value.hpp"

namespace edgestate::client {
namespace {

constexpr const char* lease_variable = "EDGESTATE_LEASE";
constexpr const char* fence_variable = "EDGESTATE_FENCE";
constexpr Duration renewal_retry{250};

/// Without a renewal, the command gets SIGTERM at 70% of the TTL and SIGKILL at 90%. Time counts
/// from when the last renewal was sent, since the gateway can only have counted from later.
struct LeaseTiming {
  explicit LeaseTiming(Duration ttl)
      : renew_every(std::min(ttl / 5, Duration{2000})),
        patience(std::chrono::ceil<std::chrono::seconds>(ttl / 5)),
        stop_after(ttl * 7 / 10),
        grace(std::min(ttl / 5, Duration{10'000})) {}

  Duration renew_every;
  std::chrono::seconds patience;
  Duration stop_after;
  Duration grace;
};

std::string default_owner(const std::string& program) {
  std::array<char, 65> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{} (pid {} on {})",
                     printable(std::filesystem::path(program).filename().string(), 32), getpid(),
                     printable(host.data(), 64));
}

void append_argument(std::string& json, const std::string& text) {
  if (!is_valid_utf8(text)) {
    throw Failure(Exit::usage, fmt::format("\"{}\" is not valid UTF-8", printable(text)));
  }
  append_json_string(json, text);
}

HttpRequest lease_request(const LeaseOptions& lease, const std::string& program) {
  HttpRequest request{.method = "POST", .path = "/api/v1/leases", .body = R"({"devices":[)"};
  for (const std::string& device : lease.devices) {
    request.body += &device == &lease.devices.front() ? "" : ",";
    append_argument(request.body, device);
  }
  request.body += R"(],"owner":)";
  append_argument(request.body, lease.owner.empty() ? default_owner(program) : lease.owner);
  request.body +=
      fmt::format(R"(,"ttl":"{}ms","wait":"{}ms"}})", lease.ttl.count(), lease.wait.count());
  request.patience += std::chrono::ceil<std::chrono::seconds>(lease.wait);
  return request;
}

/// Under another `edgestate lease` that has these devices, it adds a hold to that one's lease.
HttpResponse take_lease(const HttpClient& gateway, const HttpRequest& request) {
  const char* outer = std::getenv(lease_variable);
  if (outer == nullptr || *outer == '\0') {
    return call(gateway, request);
  }
  HttpRequest reentry = request;
  reentry.headers.emplace_back("Lease", percent_encode(outer));
  HttpResponse response = gateway.send(reentry);
  constexpr unsigned has_other_devices = 422;
  if (response.status == has_other_devices) {
    return call(gateway, request);
  }
  if (!response.ok()) {
    throw failure_of(gateway, response);
  }
  return response;
}

/// One hold on a lease, given back when this goes.
class Hold {
 public:
  Hold(const HttpClient& gateway, const HttpRequest& request, std::chrono::seconds patience)
      : gateway_(gateway), patience_(patience) {
    simdjson::dom::parser parser;
    const simdjson::dom::element granted = parser.parse(take_lease(gateway, request).body);
    id_ = std::string_view(granted["lease"]);
    fence_ = std::uint64_t(granted["fence"]);
  }

  ~Hold() {
    try {
      send("DELETE");
    } catch (const std::exception&) {
      // A hold that is not given back runs out by itself.
    }
  }

  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;

  const std::string& id() const { return id_; }
  std::uint64_t fence() const { return fence_; }

  /// Returns when the TTL began again, at the earliest. Throws `Failure`.
  BootTime renew() const {
    const BootTime sent = boot_now();
    send("PUT");
    return sent;
  }

 private:
  void send(const char* method) const {
    call(
        gateway_,
        {.method = method, .path = "/api/v1/leases/" + percent_encode(id_), .patience = patience_});
  }

  const HttpClient& gateway_;
  std::chrono::seconds patience_;
  std::string id_;
  std::uint64_t fence_ = 0;
};

/// Renews until the command has ended, and returns why the last renewal failed.
std::string keep_renewing(const Hold& hold, const Guard& guard, const LeaseTiming& timing) {
  std::string trouble = "it was not renewed in time";
  Duration pause = timing.renew_every;
  while (!guard.wait_for(pause)) {
    try {
      guard.set_deadline(hold.renew() + timing.stop_after);
      pause = timing.renew_every;
    } catch (const Failure& failure) {
      trouble = failure.what();
      if (failure.code() == Exit::not_found) {
        guard.set_deadline(boot_now());
        break;
      }
      pause = std::min(renewal_retry, timing.renew_every);
    }
  }
  return trouble;
}

std::vector<Cell> lease_row(Json lease) {
  std::string devices;
  for (const std::string_view device : simdjson::dom::array(lease["devices"])) {
    devices += (devices.empty() ? "" : ", ") + printable(device);
  }
  return {{text_at(lease, "owner")},
          {std::to_string(std::uint64_t(lease["fence"]))},
          {human_duration(double(lease["expires_in_s"]))},
          {devices}};
}

}  // namespace

int list_leases(const ClientOptions& options) {
  return run_command([&] {
    const HttpClient gateway(options.url, options.token);
    simdjson::dom::parser parser;
    const Json reply = parser.parse(call(gateway, {.path = "/api/v1/leases"}).body);
    ListPrinter printer({.name = "leases",
                         .table_heading = {"OWNER", "FENCE", "ENDS IN", "DEVICES"},
                         .table_row = lease_row},
                        options.json ? ListFormat::json : ListFormat::table);
    for (const Json lease : simdjson::dom::array(reply["leases"])) {
      printer.add(lease);
    }
    printer.finish();
  });
}

int break_lease(const ClientOptions& options, const std::string& device) {
  return run_command([&] {
    HttpRequest request{.method = "DELETE", .path = "/api/v1/leases"};
    add_parameter(request.path, "device", device);
    call(HttpClient(options.url, options.token), request);
  });
}

int run_under_lease(const ClientOptions& options, const LeaseOptions& lease,
                    const std::vector<std::string>& command) {
  int exit_code = 0;
  const int failure_code = run_command([&] {
    const HttpClient gateway(options.url, options.token);
    const LeaseTiming timing(lease.ttl);
    const Hold hold(gateway, lease_request(lease, command.front()), timing.patience);
    setenv(lease_variable, hold.id().c_str(), /*overwrite=*/1);
    setenv(fence_variable, std::to_string(hold.fence()).c_str(), /*overwrite=*/1);

    // The lease may have been granted at any time during the wait, so renew it to know its end.
    const BootTime deadline = hold.renew() + timing.stop_after;
    if (deadline <= boot_now()) {
      throw Failure(Exit::lease_lost, "the gateway answers too slowly; give a longer --ttl");
    }
    const Guard guard(command, deadline, timing.grace);
    const std::string trouble = keep_renewing(hold, guard, timing);
    const Guard::Ending ending = guard.finish();
    if (ending.stopped_by_deadline) {
      throw Failure(Exit::lease_lost, "stopped the command, as the lease was lost: " + trouble);
    }
    exit_code = ending.exit_code;
  });
  return failure_code != 0 ? failure_code : exit_code;
}

}  // namespace edgestate::client
