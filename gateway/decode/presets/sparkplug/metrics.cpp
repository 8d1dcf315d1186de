#include "gateway/decode/presets/sparkplug/metrics.hpp"

#include "gateway/core/text.hpp"
#include "gateway/decode/presets/sparkplug/value.hpp"
#include "gateway/decode/timestamp.hpp"

namespace edgestate::decode::sparkplug {
namespace {

/// Where in a payload a metric lies.
struct Place {
  /// The name of the template instance around it, if any.
  std::string_view instance;
  std::optional<std::uint64_t> timestamp;
  bool is_stored = true;
  std::size_t depth = 0;
};

class MetricWalk {
 public:
  MetricWalk(Decoding& message, const MetricTable& table, bool is_birth)
      : message_(message), table_(table), is_birth_(is_birth) {}

  void add_all(const Envelope& envelope, const Place& place) {
    for (const std::string_view bytes : envelope.metrics) {
      add(read_metric(bytes), place);
    }
  }

  Findings findings;

 private:
  std::string_view name_of(const Metric& metric, const Place& place) {
    if (metric.name.empty()) {
      const std::string_view name = metric.alias ? table_.name_of(*metric.alias) : "";
      findings.unknown_aliases += metric.alias && name.empty() ? 1 : 0;
      return name;
    }
    const std::string_view dot = place.instance.empty() ? "" : ".";
    if (place.instance.size() + dot.size() + metric.name.size() > limits::name_bytes) {
      throw Rejection(Outcome::name_too_long);
    }
    const std::string_view name = checked_text(metric.name);
    return dot.empty() ? name : message_.fields().keep({place.instance, dot, name});
  }

  void add(const Metric& metric, const Place& outer) {
    const std::string_view name = name_of(metric, outer);
    if (name.empty()) {
      return;
    }
    if (++count_ > max_changes) {
      throw Rejection(Outcome::too_many_fields);
    }
    if (is_birth_) {
      findings.declarations.push_back({name, metric.alias, metric.datatype});
      if (!metric.unit.empty() && is_valid_utf8(metric.unit)) {
        message_.description().units.insert_or_assign(std::string(name), metric.unit);
      }
    }
    if (name == "bdSeq") {
      if (!metric.is_null && (metric.slot == Slot::int32 || metric.slot == Slot::int64)) {
        findings.bd_seq = metric.bits;
      }
      return;
    }
    const bool is_control =
        name.starts_with("Node Control/") || name.starts_with("Device Control/");
    const Place own{.instance = name,
                    .timestamp = metric.timestamp ? metric.timestamp : outer.timestamp,
                    .is_stored = outer.is_stored && !metric.is_historical && !is_control,
                    .depth = outer.depth + 1};
    if (metric.slot == Slot::instance && !metric.is_null) {
      add_members(metric.bytes, own);
    } else if (own.is_stored) {
      add_value(metric, name, own.timestamp);
    } else if (is_birth_ && !is_control) {
      // The birth lists it, so it is kept, though with no present value.
      message_.fields().mark(name);
    }
  }

  void add_members(std::string_view bytes, const Place& place) {
    if (place.depth > max_json_depth) {
      throw Rejection("templates are nested more than 32 deep", Verdict::Kind::over_limit);
    }
    const Envelope members = read_template(bytes, message_.fields().arena());
    if (!members.is_definition) {
      add_all(members, place);
    }
  }

  void add_value(const Metric& metric, std::string_view name,
                 std::optional<std::uint64_t> timestamp) {
    Fields& fields = message_.fields();
    std::optional<Value> value;
    if (!metric.is_null && metric.is_good) {
      value = value_of(metric, metric.datatype != 0 ? metric.datatype : table_.datatype_of(name),
                       fields);
    }
    if (!value && (!metric.is_null || !metric.is_good)) {
      fields.mark(name);
      return;
    }
    fields.set_time(timestamp
                        ? message_.trust(from_unix_milliseconds(static_cast<double>(*timestamp)))
                        : std::nullopt);
    fields.set(name, value);
  }

  Decoding& message_;
  const MetricTable& table_;
  bool is_birth_;
  std::size_t count_ = 0;
};

}  // namespace

Findings add_metrics(Decoding& message, const Envelope& payload, const MetricTable& table,
                     bool is_birth) {
  if (is_birth) {
    message.description().units.clear();
  }
  MetricWalk walk(message, table, is_birth);
  walk.add_all(payload, {.timestamp = payload.timestamp});
  return std::move(walk.findings);
}

}  // namespace edgestate::decode::sparkplug
