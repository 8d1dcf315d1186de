#include "gateway/client/api.hpp"
#include "gateway/client/commands.hpp"
#include "gateway/client/listing.hpp"
#include "gateway/core/text.hpp"

namespace edgestate::client {
namespace {

std::vector<Cell> alert_row(Json alert) {
  // `text_at` would cut it shorter.
  const std::string_view text = alert["text"];
  return {
      {text_at(alert, "rule"), Colour::red}, {text_at(alert, "device")}, {printable(text, 1024)}};
}

}  // namespace

int list_alerts(const ClientOptions& options, bool csv) {
  return run_command([&] {
    ListPrinter printer({.name = "alerts",
                         .csv_columns = {"id", "rule", "device", "since", "field", "value", "text"},
                         .table_heading = {"RULE", "DEVICE", "ALERT"},
                         .table_row = alert_row},
                        list_format(options.json, csv));
    const HttpClient gateway(options.url, options.token);
    simdjson::dom::parser parser;
    const Json answer = parser.parse(call(gateway, {.path = "/api/v1/alerts"}).body);
    for (const Json alert : answer["alerts"].get_array()) {
      printer.add(alert);
    }
    printer.finish();
  });
}

}  // namespace edgestate::client
