#include <fmt/core.h>

#include <array>
#include <span>
#include <string>
#include <vector>

#include "gateway/decode/presets.hpp"
#include "gateway/decode/presets/sparkplug/metrics.hpp"
#include "gateway/decode/presets/sparkplug/rebirths.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace sparkplug {
namespace {

constexpr std::string_view table_note = "sparkplug/table";
constexpr std::string_view bd_seq_note = "sparkplug/bdSeq";
constexpr std::string_view seq_note = "sparkplug/seq";
constexpr std::array<NoteChange, 1> forget_table = {{{.key = table_note}}};

/// The levels after the namespace. RabbitMQ turns its dot into a slash, which the root filter
/// takes.
Levels levels_of(const Decoding& message) {
  return message.levels().subspan(message.routing().base.empty() ? 2 : 0);
}

/// Whether the broker has been lost since the device's birth. A later birth may then have gone
/// unheard, with other aliases and another bdSeq.
bool birth_is_in_doubt(Decoding& message) {
  return message.note_of(message.id(), outages_note) !=
         std::to_string(message.environment().outages);
}

/// The id of the node that sent the message.
std::string_view node_of(Decoding& message) {
  const Levels levels = levels_of(message);
  return message.id_of(message.fields().keep({levels[0], "/", levels[2]}));
}

/// Messages of the node may have been missed. One counter covers it and its devices.
void report_gap(Decoding& message, std::string_view node) {
  message.apply({.device = node, .evidence = Evidence::gap});
  for (const std::string& id : message.ids_under(node)) {
    message.apply({.device = id, .evidence = Evidence::gap});
  }
}

/// spBv1.0/<group>/N{BIRTH,DATA,DEATH}/<node>, and D{BIRTH,DATA,DEATH} with a further /<device>
class SparkplugDecoder : public Decoder {
 public:
  explicit SparkplugDecoder(const SourceConfig& config) : asks_(config.request_state) {}

  Verdict decode(Decoding& message) override {
    const Levels levels = levels_of(message);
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
    Verdict verdict;
    try {
      verdict = decode_payload(message, levels[1].substr(1), is_node);
    } catch (const Rejection& rejection) {
      verdict = rejection.verdict;
    }
    // A rejected message may have changed any value, so it counts as a gap.
    if (verdict.rejected() && !message.replayed()) {
      if (levels[1] == "NBIRTH") {
        report_gap(message, message.id());
      } else {
        message.apply({.device = message.id(), .evidence = Evidence::gap});
      }
    }
    return verdict;
  }

  void step(Decoding& context) override {
    if (asks_) {
      rebirths_.step(context);
    }
  }

  bool is_busy() const override { return rebirths_.has_more_to_ask(); }

  std::string advice() const override {
    if (skipped_aliases_ == 0) {
      return {};
    }
    return fmt::format(
        "{} metrics were skipped because their aliases come from a birth that the gateway missed, "
        "or that came before it lost the broker. {}",
        skipped_aliases_,
        asks_ ? "It asks such nodes for a rebirth."
              : "Restart those nodes, or set request_state = true on the source.");
  }

 private:
  Verdict decode_payload(Decoding& message, std::string_view event, bool is_node) {
    const Envelope payload = read_payload(message.payload().bytes(), message.fields().arena());
    watch_sequence(message, payload);
    if (payload.is_compressed) {
      if (!message.replayed()) {
        message.apply({.device = message.id(), .evidence = Evidence::gap});
      }
      return ignored("the payload is compressed");
    }
    if (event == "BIRTH") {
      return decode_birth(message, payload, is_node);
    }
    const std::string packed = message.note_of(message.id(), table_note);
    MetricTable table(packed);
    if (birth_is_in_doubt(message)) {
      table.forget_aliases();
    }
    const Findings findings = add_metrics(message, payload, table, /*is_birth=*/false);
    return event == "DATA" ? submit_data(message, findings, is_node)
                           : submit_death(message, findings, is_node);
  }

  /// Updates the message's device. A node that the source's lists leave out still gets its notes
  /// and status, which its devices need.
  static Verdict submit(Decoding& message, Observation observation, bool is_node) {
    if (is_node && !message.takes_device()) {
      observation.device = message.id();
      message.apply(observation);
    }
    return message.submit(observation);
  }

  static Verdict decode_birth(Decoding& message, const Envelope& payload, bool is_node) {
    const auto devices = is_node ? message.ids_under(message.id()) : std::vector<std::string>();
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
      message.apply({.device = id, .evidence = Evidence::gap, .notes = forget_table});
    }
    if (verdict.rejected()) {
      message.apply({.device = message.id(), .evidence = Evidence::gap, .notes = forget_table});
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
                  {.evidence = Evidence::full_report, .notes = notes, .is_bridge = has_devices},
                  is_node);
  }

  Verdict submit_data(Decoding& message, const Findings& findings, bool is_node) {
    if (findings.unknown_aliases > 0 && message.takes_device()) {
      skipped_aliases_ += findings.unknown_aliases;
      ask_sender(message);
      // As a sign of life, the message would keep old values fresh although it may have changed
      // them.
      if (message.fields().changes().empty()) {
        return ignored("its metrics have only aliases, and the birth that names them was missed");
      }
    }
    const std::optional<DeviceView> node = is_node ? message.find(message.id()) : std::nullopt;
    const bool comes_back = node && node->facts().offline != OfflineMark::none;
    return message.submit({.is_bridge = comes_back && !message.ids_under(message.id()).empty()});
  }

  static Verdict submit_death(Decoding& message, const Findings& findings, bool is_node) {
    message.fields().changes().clear();
    message.fields().marks().clear();
    std::vector<std::string> devices;
    if (is_node) {
      const std::string born_with =
          birth_is_in_doubt(message) ? "" : message.note_of(message.id(), bd_seq_note);
      if (findings.bd_seq && !born_with.empty() && born_with != std::to_string(*findings.bd_seq)) {
        return ignored("its bdSeq shows it to be the last will of an earlier connection");
      }
      devices = message.ids_under(message.id());
    }
    for (const std::string& id : devices) {
      message.apply(
          {.device = id, .evidence = Evidence::offline_with_bridge, .notes = forget_table});
    }
    return submit(
        message,
        {.evidence = Evidence::offline, .notes = forget_table, .is_bridge = !devices.empty()},
        is_node);
  }

  /// A step of `seq` other than 1 shows that a change, or even a birth, has been lost.
  void watch_sequence(Decoding& message, const Envelope& payload) {
    const std::string_view type = levels_of(message)[1];
    if (!payload.seq || message.replayed() || type == "NDEATH") {
      return;
    }
    const std::string_view node = node_of(message);
    const std::string expected = message.note_of(node, seq_note);
    // A node's count starts with the first message that the source's lists take.
    if (expected.empty() && !message.takes_device()) {
      return;
    }
    const std::string next = std::to_string((*payload.seq + 1) % 256);
    const NoteChange note{.key = seq_note, .bytes = next};
    message.apply({.device = node, .evidence = Evidence::none, .notes = std::span(&note, 1)});
    if (type != "NBIRTH" && !expected.empty() && expected != std::to_string(*payload.seq)) {
      report_gap(message, node);
      ask_sender(message);
    }
  }

  void ask_sender(Decoding& message) {
    if (asks_ && !message.replayed()) {
      rebirths_.ask(message, node_of(message));
    }
  }

  bool asks_;
  std::uint64_t skipped_aliases_ = 0;
  Rebirths rebirths_;
};

}  // namespace
}  // namespace sparkplug

Preset sparkplug_preset() {
  return {.name = "sparkplug",
          .base = "spBv1.0",
          .filters = {"#"},
          .root_filters = {"spBv1/0/#"},
          .defaults = {.ttl = Ttl::while_online()},
          .make = make_decoder<sparkplug::SparkplugDecoder>};
}

}  // namespace edgestate::decode
