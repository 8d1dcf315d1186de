#include "gateway/registry/registry.hpp"

#include <fmt/core.h>

#include "gateway/core/text.hpp"
#include "gateway/http/routes.hpp"

namespace edgestate::http {
namespace {

Response entry_response(const registry::Entry& entry, const ClockState& clock) {
  Response response;
  registry::append_entry(response.body, entry, clock);
  return response;
}

class RegistryStream : public BodyStream {
 public:
  explicit RegistryStream(const Services& services) : services_(services) {}

  Next fill(std::string& out) override {
    out += after_.empty() ? R"({"devices":{)" : "";
    const auto append = [&](std::string_view id, const registry::Entry& entry) {
      out += std::exchange(separator_, ",");
      append_json_string(out, id);
      out += ':';
      registry::append_entry(out, entry, services_.clock);
    };
    if (const auto next = services_.registry.scan(after_, boot_now(), append)) {
      after_ = *next;
      return Next::more;
    }
    out += "}}";
    return Next::done;
  }

 private:
  const Services& services_;
  std::string after_;
  const char* separator_ = "";
};

}  // namespace

void list_registry(const Call& call) {
  call.reply->send({.stream = std::make_unique<RegistryStream>(call.services)});
}

void get_registry_entry(const Call& call) {
  const registry::Entry entry = call.services.registry.find(call.id, call.now);
  if (entry.empty()) {
    throw Problem(404, fmt::format("the registry has nothing on \"{}\"", printable(call.id)));
  }
  call.reply->send(entry_response(entry, call.services.clock));
}

void patch_registry_entry(const Call& call) {
  with_refusals_as_problems([&] {
    const ClockState& clock = call.services.clock;
    const registry::Entry entry = registry::patched(call.services.registry.find(call.id, call.now),
                                                    call.request.body, clock, call.now);
    if (entry.wanted.retired) {
      check_lease_allows_deletion(call);
    }
    const auto answer = [reply = call.reply, entry,
                         &clock](const std::optional<SnapshotFailure>& failure) {
      reply->send(failure ? problem(failure->disk_full ? 507 : 500,
                                    "the change is in force, but not yet saved: " +
                                        printable(failure->cause, 1024))
                          : entry_response(entry, clock));
    };
    call.services.registry.set(call.id, entry, call.now, answer);
  });
}

}  // namespace edgestate::http
