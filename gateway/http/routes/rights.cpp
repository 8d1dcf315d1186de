#include "gateway/core/json_writer.hpp"
#include "gateway/http/access.hpp"
#include "gateway/http/routes.hpp"

namespace edgestate::http {

void get_access(const Call& call) {
  // The page asks here whether it may make changes. A real attempt would get a 401, and the browser
  // would then ask every reader for a password.
  Request change = call.request;
  change.method = "PATCH";
  const std::optional<Response> refusal = refuse_access(call.options, change);

  call.reply->send(object_response([&](JsonWriter& json) {
    json.member("may_change", !refusal);
    json.member("has_token", !call.options.token.empty());
  }));
}

}  // namespace edgestate::http
