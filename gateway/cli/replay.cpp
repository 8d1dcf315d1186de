#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <ranges>

#include "gateway/cli/commands.hpp"
#include "gateway/cli/config_flags.hpp"
#include "gateway/client/terminal.hpp"
#include "gateway/core/text.hpp"
#include "gateway/decode/timestamp.hpp"
#include "gateway/replay/simulation.hpp"

namespace edgestate {
namespace replay {
namespace {

using client::Cell;
using Table = std::vector<std::vector<Cell>>;

struct Request {
  ConfigFlags flags;
  std::string file;
  std::optional<std::string> until;
  bool json = false;
};

std::string date_text(WallTime at) {
  return format_time(at).substr(0, 19) + 'Z';
}

std::string length_text(Duration length) {
  return client::human_duration(in_seconds(length));
}

/// Prints each alert as it fires or ends, so that none need be kept.
class AlertPrinter : public AlertListener {
 public:
  explicit AlertPrinter(const ClockState& clock) : clock_(clock) {}

  void on_alert(const SharedAlert& alert, BootTime now) override {
    const bool fires = alert->state == Alert::State::firing;
    fmt::print("{}  {:<6}  {}\n", date_text(clock_.to_wall(now)), fires ? "alert" : "ended",
               alert->text);
  }

 private:
  const ClockState& clock_;
};

void print_outages(Simulation& simulation) {
  Table rows{{{"OUTAGE OF"}, {"STATUS"}, {"FROM"}, {"FOR"}}};
  const WallTime end = simulation.clock().to_wall(simulation.now());
  const std::vector<history::Outage> outages = simulation.outages();
  for (const history::Outage& outage : outages | std::views::reverse) {
    const std::string length = length_text(outage.to.value_or(end) - outage.from);
    rows.push_back(
        {{printable(outage.device)},
         {outage.reason.empty() ? outage.status : outage.status + " (" + outage.reason + ")"},
         {date_text(outage.from)},
         {outage.to ? length : length + ", and not over"}});
  }
  if (outages.empty()) {
    fmt::print("no outages\n");
  } else {
    client::print_table(rows);
  }
}

void print_rhythms(const Simulation& simulation) {
  Table rows{{{"DEVICE"}, {"STATUS"}, {"USUALLY EVERY"}, {"OVERDUE AFTER"}}};
  simulation.store().scan("", simulation.now(), Scope::listed, [&rows](const DeviceView& device) {
    const Ttl ttl = device.ttl();
    const std::optional<Duration> interval = device.interval();
    rows.push_back({{printable(device.id())},
                    {std::string(name_of(device.presence().status))},
                    {interval ? length_text(*interval) : "unknown"},
                    {(ttl.is_while_online() ? "while_online" : length_text(ttl.length())) +
                     (device.is_learning() ? ", still learning" : "")}});
    return true;
  });
  client::print_table(rows);
}

void print_summary(Simulation& simulation) {
  fmt::print("\n");
  print_outages(simulation);
  fmt::print("\n");
  print_rhythms(simulation);
  const IngestStats stats = simulation.ingest().stats();
  fmt::print("\nmessages: {} applied, {} ignored, {} rejected\n", stats.applied, stats.ignored,
             stats.rejected);
  for (const SourceStats& source : stats.sources) {
    if (!source.advice.empty()) {
      fmt::print("advice for {}: {}\n", source.name, printable(source.advice, 1024));
    }
  }
}

void play(Recording& recording, const Config& config, std::optional<WallTime> until, bool json) {
  std::optional<RecordedMessage> message = recording.next();
  if (!message) {
    fmt::print(stderr, "the recording has no messages\n");
    return;
  }
  if (until && *until < message->at) {
    throw UsageError("--until is before the first message, at " + format_time(message->at));
  }
  const Publish print_event = [json](const Publication& event) {
    if (json) {
      fmt::print("{}\n", event.payload);
    }
    return true;
  };
  Simulation simulation(config, message->at, print_event, /*keeps_outages=*/!json);
  AlertPrinter printer(simulation.clock());
  if (!json) {
    simulation.alerts().add_listener(printer);
  }
  for (; message && message->at <= until.value_or(WallTime::max()); message = recording.next()) {
    simulation.take(*message);
  }
  simulation.run_until(until.value_or(simulation.clock().to_wall(simulation.now())));
  if (!json) {
    print_summary(simulation);
    simulation.alerts().remove_listener(printer);
  }
}

int replay_file(const Request& request) {
  std::optional<WallTime> until;
  if (request.until) {
    until = decode::parse_date_time(*request.until);
    if (!until || *until > std::chrono::sys_days{std::chrono::year{2500} / 1 / 1}) {
      throw UsageError(fmt::format(
          "--until takes a date, a time and a zone, such as 2026-03-01T10:00:00Z, not \"{}\"",
          printable(*request.until)));
    }
  }
  const Config config = request.flags.load();
  // The log's lines would bear today's time, and the summary counts the rejections.
  spdlog::set_level(spdlog::level::off);

  const bool is_piped = request.file == "-";
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(
      is_piped ? nullptr : std::fopen(request.file.c_str(), "rb"), std::fclose);
  if (!is_piped && !file) {
    throw RecordingError(
        fmt::format("cannot read {}: {}", printable(request.file), std::strerror(errno)));
  }
  Recording recording(is_piped ? stdin : file.get(),
                      is_piped ? "standard input" : printable(request.file));
  play(recording, config, until, request.json);
  return 0;
}

}  // namespace
}  // namespace replay

void add_replay(Command& program) {
  Command command =
      program.subcommand("replay", "Run a recording through the gateway, in simulated time");
  auto request = std::make_shared<replay::Request>();
  request->flags.add_file(command);
  command.add("--until", request->until, "Go on to this time, such as 2026-03-01T10:00:00Z")
      .shown_as("TIME");
  command.flag("--json", request->json, "Print what edgestate/events would have had");
  command.add("FILE", request->file, "The recording, or - for standard input").required();
  command.footer(
      "Record with mosquitto_sub -t '#' -F %j or, to keep binary payloads, -F '%U %r %x %t'.\n"
      "It needs no broker, writes no file and sends nothing.");
  command.action([request] { return replay::replay_file(*request); });
}

}  // namespace edgestate
