#include "gateway/core/json_writer.hpp"
#include "gateway/http/routes.hpp"

namespace edgestate::http {

void get_history(const Call& call) {
  const auto field = call.request.parameter("field");
  if (!field) {
    throw Problem(400, "name a reading with ?field=");
  }
  Response response;
  JsonWriter json(response.body);
  json.begin_object();
  json.begin_array("points");
  for (const history::RecentPoints::Point& point : call.history.ask(named_device(call), *field)) {
    json.begin_array();
    json.value(call.services.clock.to_wall(point.at).time_since_epoch().count());
    json.value(to_value(point.value));
    json.end_array();
  }
  json.end_array();
  json.end_object();
  call.reply->send(std::move(response));
}

}  // namespace edgestate::http
