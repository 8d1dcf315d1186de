#include <fmt/core.h>
#include <simdjson.h>

#include "gateway/client/api.hpp"
#include "gateway/client/commands.hpp"
#include "gateway/client/describe.hpp"
#include "gateway/client/failure.hpp"
#include "gateway/core/text.hpp"
#include "storage/clock/system_clock.hpp"
#include "storage/live/value.hpp"

namespace edgestate::client {
namespace {

std::string describe_update(Json event) {
  std::string text = describe_fields(event["fields"]);
  if (Json stale; event["stale"].get(stale) == simdjson::SUCCESS) {
    if (const std::string values = describe_fields(stale); !values.empty()) {
      text += paint(fmt::format("{}(stale: {})", text.empty() ? "" : " ", values), Colour::yellow);
    }
  }
  return text;
}

std::string describe_expiry(Json event) {
  std::string names;
  for (const std::string_view name : simdjson::dom::array(event["fields"])) {
    names += fmt::format("{}{}", names.empty() ? "" : " ", printable(name));
  }
  return paint(names, Colour::yellow);
}

std::string describe_link(bool up, std::string_view if_up, std::string_view if_down) {
  return up ? paint(if_up, Colour::green) : paint(if_down, Colour::red);
}

std::string describe_event(std::string_view type, Json event) {
  const std::string device = text_at(event, "device") + "  ";
  if (type == "update") {
    return device + describe_update(event);
  }
  if (type == "expire" || type == "unconfirmed") {
    return device + describe_expiry(event);
  }
  if (type == "status") {
    const Cell status = describe_status(event);
    return device + paint(status.text, status.colour);
  }
  if (type == "remove") {
    return device + text_at(event, "cause");
  }
  if (type == "bridge") {
    return text_at(event, "bridge") + "  " + describe_link(event["online"], "online", "offline");
  }
  if (type == "broker") {
    return describe_link(event["connected"], "connected", "disconnected");
  }
  if (type == "reset") {
    return paint("events were missed; any device may have changed", Colour::yellow);
  }
  return printable(simdjson::minify(event));
}

/// The event's object with its type as the first member.
std::string event_as_json(std::string_view type, Json event) {
  std::string line = R"({"type":)";
  append_json_string(line, type);
  const std::string object = json_for_terminal(event);
  return line + (object == "{}" ? "" : ",") + object.substr(1);
}

/// Prints a stream of server-sent events as its pieces arrive.
class EventPrinter {
 public:
  EventPrinter(std::string url, bool json) : url_(std::move(url)), json_(json) {}

  void take(std::string_view piece) {
    clock_.refresh();
    pending_ += piece;
    std::size_t start = 0;
    for (std::size_t end = 0; (end = pending_.find('\n', start)) != std::string::npos;) {
      take_line(std::string_view(pending_).substr(start, end - start));
      start = end + 1;
    }
    pending_.erase(0, start);
    print(std::exchange(out_, {}));
  }

  bool began() const { return began_; }

 private:
  /// The gateway gives each event one line of type and then one of data.
  void take_line(std::string_view line) {
    constexpr std::string_view type_label = "event: ";
    constexpr std::string_view data_label = "data: ";
    if (line.starts_with(type_label)) {
      type_ = printable(line.substr(type_label.size()));
    } else if (line.starts_with(data_label)) {
      take_event(line.substr(data_label.size()));
    }
  }

  void take_event(std::string_view data) {
    if (!std::exchange(began_, true)) {
      fmt::print(stderr, "watching {}\n", url_);
    }
    if (type_ == "heartbeat") {
      return;
    }
    const Json event = parser_.parse(data.data(), data.size());
    if (json_) {
      out_ += event_as_json(type_, event) + "\n";
      return;
    }
    const std::string time = format_time(clock_.state().to_wall(boot_now()));
    out_ += fmt::format("{}  {:<6}  {}\n", paint(time, Colour::faint), type_,
                        describe_event(type_, event));
  }

  std::string url_;
  bool json_;
  SystemClock clock_{/*trusted=*/true};
  simdjson::dom::parser parser_;
  std::string pending_;
  std::string type_;
  std::string out_;
  bool began_ = false;
};

}  // namespace

int watch_events(const ClientOptions& options, const std::string& id, const std::string& group) {
  return run_command([&] {
    const HttpClient gateway(options.url, options.token);
    std::string path = "/api/v1/events";
    add_parameter(path, "device", id);
    add_parameter(path, "group", group);
    EventPrinter printer(gateway.url(), options.json);
    call(gateway, {.path = path}, [&](std::string_view piece) { printer.take(piece); });
    // Connecting again would hide a gap in the events from whoever reads them.
    throw Failure(
        Exit::unreachable,
        fmt::format("{} at {}: the stream of events ended",
                    printer.began() ? "lost the gateway" : "no gateway answers", gateway.url()));
  });
}

}  // namespace edgestate::client
