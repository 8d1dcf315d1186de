#include <fmt/core.h>

#include <array>
#include <span>
#include <string>
#include <vector>

#include "gateway/decode/presets.hpp"
#include "gateway/decode/presets/sparkplug/metrics.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace sparkplug {
namespace {

constexpr std::string_view table_note = "sparkplug/table";
constexpr std::string_view bd_seq_note = "sparkplug/bdSeq";
constexpr std::string_view outages_note = "sparkplug/outages";
constexpr std::string_view seq_note = "sparkplug/seq";
constexpr std::string_view asked_note = "sparkplug/asked";
constexpr std::array<NoteChange, 1> forget_table = {{{.key = table_note}}};

// A rebirth makes a node send everything to every listener.
constexpr Duration rebirth_gap_for_a_node = std::chrono::minutes{1};
constexpr Duration rebirth_gap_for_all = std::chrono::milliseconds{100};

/// Empty if there is none.
std::string note_of(Decoding& message, std::string_view id, std::string_view key) {
  const std::optional<DeviceView> device = message.find(id);
  return device ? device->note(key).value_or("") : "";
}

/// Whether the broker has been lost since the device's birth. A later birth may then have gone
/// unheard, with other aliases and another bdSeq.
bool birth_is_in_doubt(Decoding& message) {
  return note_of(message, message.id(), outages_note) !=
         std::to_string(message.environment().outages);
}

/// The id of the node that sent the message.
std::string_view node_of(Decoding& message) {
  const Levels levels = message.levels();
  return message.id_of(message.fields().keep({levels[0], "/", levels[2]}));
}

/// The ids of a node's devices, which follow each other in the store.
std::vector<std::string> devices_of(Decoding& message, std::string_view node) {
  const std::string prefix = std::string(node) + '/';
  std::vector<std::string> ids;
  message.environment().store.scan(prefix, message.arrived(), Scope::stored,
                                   [&](const DeviceView& device) {
                                     if (!device.id().starts_with(prefix)) {
                                       return false;
                                     }
                                     ids.emplace_back(device.id());
                                     return true;
                                   });
  return ids;
}

/// spBv1.0/<group>/N{BIRTH,DATA,DEATH}/<node>, and D{BIRTH,DATA,DEATH} with a further /<device>
class SparkplugDecoder : public Decoder {
 public:
  explicit SparkplugDecoder(const SourceConfig& config) : asks_(config.request_rebirth) {}

  Verdict decode(Decoding& message) override {
    const Levels levels = message.levels();
    const bool is_node = levels.size() == 3 && is_one_of(levels[1], "NDATA", "NBIRTH", "NDEATH");
    const bool is_device = levels.size() == 4 && is_one_of(levels[1], "DDATA", "DBIRTH", "DDEATH");
    if (!is_node && !is_device) {
      return not_state();
    }
    if (has_empty_level(levels)) {
      return empty_level();
    }
    if (message.payload().empty()) {
      return empty_payload();
    }
    message.extend_id(levels[0]);
    message.extend_id(text_of(levels.subspan(2)));
    const Envelope payload = read_payload(message.payload().bytes(), message.fields().arena());
    if (asks_) {
      watch_sequence(message, payload);
    }
    if (payload.is_compressed) {
      return ignored("the payload is compressed");
    }
    const std::string_view event = levels[1].substr(1);
    if (event == "BIRTH") {
      return decode_birth(message, payload, is_node);
    }
    const std::string packed = note_of(message, message.id(), table_note);
    MetricTable table(packed);
    if (birth_is_in_doubt(message)) {
      table.forget_aliases();
    }
    const Findings findings = add_metrics(message, payload, table, /*is_birth=*/false);
    return event == "DATA" ? submit_data(message, findings, is_node)
                           : submit_death(message, findings, is_node);
  }

  std::string advice() const override {
    if (skipped_aliases_ == 0) {
      return {};
    }
    return fmt::format(
        "{} metrics were skipped because their aliases come from a birth that the gateway missed, "
        "or that came before it lost the broker. {}",
        skipped_aliases_,
        asks_ ? "It asks such nodes for a rebirth."
              : "Restart those nodes, or set request_rebirth = true on the source.");
  }

 private:
  /// Updates the message's device. Of a node that the source's lists leave out, it keeps what its
  /// devices need.
  static Verdict submit(Decoding& message, Update update, bool is_node) {
    if (is_node && !message.takes_device()) {
      update.device = message.id();
      message.apply(update);
    }
    return message.submit(update);
  }

  static Verdict decode_birth(Decoding& message, const Envelope& payload, bool is_node) {
    const auto devices = is_node ? devices_of(message, message.id()) : std::vector<std::string>();
    Verdict verdict;
    try {
      verdict = submit_birth(message, payload, is_node, !devices.empty());
    } catch (const Rejection& rejection) {
      verdict = rejection.verdict;
    }
    if (verdict.kind == Verdict::Kind::damaged) {
      return verdict;
    }
    // Even if there was no room for the birth: the old aliases would misname the data after it.
    for (const std::string& id : devices) {
      message.apply({.device = id, .notes = forget_table, .hearing = Hearing::none});
    }
    if (verdict.rejected()) {
      message.apply({.device = message.id(), .notes = forget_table, .hearing = Hearing::none});
    }
    return verdict;
  }

  static Verdict submit_birth(Decoding& message, const Envelope& payload, bool is_node,
                              bool has_devices) {
    const Findings findings = add_metrics(message, payload, MetricTable(), /*is_birth=*/true);
    const std::string table = MetricTable::pack(findings.declarations);
    const std::string bd_seq = std::to_string(findings.bd_seq.value_or(0));
    const std::string outages = std::to_string(message.environment().outages);
    std::array<NoteChange, 3> notes = {{{.key = table_note, .bytes = table},
                                        {.key = bd_seq_note},
                                        {.key = outages_note, .bytes = outages}}};
    if (is_node && findings.bd_seq) {
      notes[1].bytes = bd_seq;
    }
    return submit(message,
                  {.notes = notes, .availability = Availability::online, .is_bridge = has_devices},
                  is_node);
  }

  Verdict submit_data(Decoding& message, const Findings& findings, bool is_node) {
    if (findings.unknown_aliases > 0 && message.takes_device()) {
      skipped_aliases_ += findings.unknown_aliases;
      ask_for_rebirth(message);
      // Taken as a sign of life, it would make values fresh that it may just have changed.
      if (message.fields().changes().empty()) {
        return ignored("its metrics have only aliases, and the birth that names them was missed");
      }
    }
    const std::optional<DeviceView> node = is_node ? message.find(message.id()) : std::nullopt;
    const bool comes_back = node && node->facts().offline != OfflineMark::none;
    return message.submit({.is_bridge = comes_back && !devices_of(message, message.id()).empty()});
  }

  static Verdict submit_death(Decoding& message, const Findings& findings, bool is_node) {
    message.fields().changes().clear();
    std::vector<std::string> devices;
    if (is_node) {
      const std::string born_with =
          birth_is_in_doubt(message) ? "" : note_of(message, message.id(), bd_seq_note);
      if (findings.bd_seq && !born_with.empty() && born_with != std::to_string(*findings.bd_seq)) {
        return ignored("its bdSeq shows it to be the last will of an earlier connection");
      }
      devices = devices_of(message, message.id());
    }
    for (const std::string& id : devices) {
      message.apply(
          {.device = id, .notes = forget_table, .availability = Availability::offline_with_bridge});
    }
    return submit(message,
                  {.notes = forget_table,
                   .availability = Availability::offline,
                   .is_bridge = !devices.empty()},
                  is_node);
  }

  /// Asks for a rebirth if `seq` shows that a change, or even a birth, has been lost.
  void watch_sequence(Decoding& message, const Envelope& payload) {
    const std::string_view type = message.levels()[1];
    if (!payload.seq || message.replayed() || type == "NDEATH") {
      return;
    }
    const std::string_view node = node_of(message);
    const std::string expected = note_of(message, node, seq_note);
    // A node's count starts with the first message that the source's lists take.
    if (expected.empty() && !message.takes_device()) {
      return;
    }
    const std::string next = std::to_string((*payload.seq + 1) % 256);
    const NoteChange note{.key = seq_note, .bytes = next};
    message.apply({.device = node, .notes = std::span(&note, 1), .hearing = Hearing::none});
    if (type != "NBIRTH" && !expected.empty() && expected != std::to_string(*payload.seq)) {
      ask_for_rebirth(message);
    }
  }

  void ask_for_rebirth(Decoding& message) {
    const BootTime now = message.arrived();
    if (!asks_ || message.replayed() || (last_asked_ && now - *last_asked_ < rebirth_gap_for_all)) {
      return;
    }
    const Levels levels = message.levels();
    const std::string_view node = node_of(message);
    const auto asked = parse_number<Duration::rep>(note_of(message, node, asked_note));
    if (asked && now - BootTime{Duration{*asked}} < rebirth_gap_for_a_node) {
      return;
    }
    const std::string time = std::to_string(now.time_since_epoch().count());
    const NoteChange note{.key = asked_note, .bytes = time};
    if (message.apply({.device = node, .notes = std::span(&note, 1), .hearing = Hearing::none})
            .applied()) {
      last_asked_ = now;
      const Environment& environment = message.environment();
      environment.publish(
          {.topic = fmt::format("{}{}/NCMD/{}", message.routing().base, levels[0], levels[2]),
           .payload = rebirth_request(environment.clock.to_wall(now))});
    }
  }

  bool asks_;
  std::uint64_t skipped_aliases_ = 0;
  std::optional<BootTime> last_asked_;
};

}  // namespace
}  // namespace sparkplug

Preset sparkplug_preset() {
  return {.name = "sparkplug",
          .base = "spBv1.0",
          .filters = {"#"},
          .defaults = {.ttl = Ttl::while_online()},
          .make = make_decoder<sparkplug::SparkplugDecoder>};
}

}  // namespace edgestate::decode
