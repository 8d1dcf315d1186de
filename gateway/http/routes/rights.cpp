#include <utility>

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

  Response response;
  JsonWriter json(response.body);
  json.begin_object();
  json.member("may_change", !refusal);
  json.member("has_token", !call.options.token.empty());
  json.end_object();
  call.reply->send(std::move(response));
}

}  // namespace edgestate::http
