#include <algorithm>
#include <cmath>
#include <memory_resource>
#include <tuple>
#include <utility>
#include <vector>

#include "gateway/decode/presets.hpp"
#include "gateway/decode/timestamp.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace senml {
namespace {

/// Times below this count from now.
constexpr double least_unix_time = 1 << 28;

/// The labels of one record.
struct Record {
  [[gnu::flatten]] explicit Record(const Json& object) {
    static constexpr Json Record::*slots[] = {
        &Record::name,      &Record::value,      &Record::time,     &Record::boolean,
        &Record::text,      &Record::data,       &Record::sum,      &Record::base_name,
        &Record::base_time, &Record::base_value, &Record::base_sum, &Record::version,
        &Record::unit,      &Record::base_unit};
    object.for_each_member([this](std::string_view label, const Json& json) {
      const std::size_t at = index_among(label, "n", "v", "t", "vb", "vs", "vd", "s", "bn", "bt",
                                         "bv", "bs", "bver", "u", "bu");
      if (at < std::size(slots)) {
        this->*slots[at] = json;
      } else if (label.ends_with('_')) {
        must_understand = true;
      }
    });
  }

  Json name;
  Json value;
  Json time;
  Json boolean;
  Json text;
  Json data;
  Json sum;
  Json base_name;
  Json base_time;
  Json base_value;
  Json base_sum;
  Json version;
  Json unit;
  Json base_unit;
  bool must_understand = false;
};

/// An integer if both are and it fits. None if either is not a number, or the sum is not finite.
[[gnu::noinline]] std::optional<Value> plus(Json number, Json base) {
  if (!number.is_number() || !base.is_number()) {
    return std::nullopt;
  }
  const auto add_integers = []<typename A, typename B>(A a, B b) -> std::optional<Value> {
    if constexpr (std::is_integral_v<A> && std::is_integral_v<B> && sizeof(A) == 8 &&
                  sizeof(B) == 8) {
      if (std::int64_t total = 0; !__builtin_add_overflow(a, b, &total)) {
        return total;
      }
      if (std::uint64_t total = 0; !__builtin_add_overflow(a, b, &total)) {
        return total;
      }
    }
    return std::nullopt;
  };
  if (const auto total = std::visit(add_integers, *number.scalar(), *base.scalar())) {
    return total;
  }
  const double total = *number.number() + *base.number();
  return std::isfinite(total) ? std::optional<Value>(total) : std::nullopt;
}

/// Drops the first "<device>:" or "<device>/" that starts the name or follows a colon, and all
/// before it.
std::string_view without_device(std::string_view name, std::string_view device) {
  for (std::string_view rest = name; rest.size() > device.size() + 1;) {
    if (rest.starts_with(device) && (rest[device.size()] == ':' || rest[device.size()] == '/')) {
      return rest.substr(device.size() + 1);
    }
    const std::size_t colon = rest.find(':');
    rest = colon == std::string_view::npos ? "" : rest.substr(colon + 1);
  }
  return name;
}

/// Such as a date in a string, which SenML does not allow.
bool is_unreadable_time(const Json& time) {
  return time && !time.is_number() && !time.is_null();
}

/// Resolves the records of one pack, and keeps the latest for each field.
class Pack {
 public:
  Pack(Decoding& message, std::string_view device)
      : message_(message), device_(device), entries_(message.fields().arena()) {
    entries_.reserve(usual_entries);
  }

  [[gnu::flatten]] void add(const Record& record) {
    base_name_ = record.base_name ? record.base_name.text().value_or("") : base_name_;
    base_time_ = record.base_time ? record.base_time.number().value_or(0) : base_time_;
    if (is_unreadable_time(record.base_time)) {
      message_.distrust();
    }
    if (record.base_value) {
      base_value_ = record.base_value;
    }
    if (record.base_sum) {
      base_sum_ = record.base_sum;
    }
    if (record.base_unit) {
      base_unit_ = record.base_unit;
    }

    const std::string_view field = field_of(record);
    if (field.empty()) {
      return;
    }
    if (is_unreadable_time(record.time)) {
      message_.distrust();
    }
    const double time = base_time_ + record.time.number().value_or(0);
    const auto [value, suits_label] = value_of(record);
    if (suits_label || value.is_null() || value.is_no_reading()) {
      Entry& entry = add_entry(field, time, value);
      if (value.is_number()) {
        entry.base = base_value_;
        entry.unit = (record.unit ? record.unit : base_unit_).text().value_or("");
      }
    }
    if (record.sum.is_number()) {
      add_entry(message_.fields().keep({field, "_sum"}), time, record.sum).base = base_sum_;
    }
  }

  void add_fields() {
    if (names_.may_repeat()) {
      keep_latest();
    }
    Fields& fields = message_.fields();
    double time = 0;
    for (const Entry& entry : entries_) {
      if (entry.time != time) {
        time = entry.time;
        fields.set_time(moment_of(time));
      }
      if (!entry.unit.empty()) {
        // "Cel" is SenML's spelling, from a list that is all ASCII.
        message_.description().units.insert_or_assign(std::string(entry.field),
                                                      entry.unit == "Cel" ? "°C" : entry.unit);
      }
      if (!entry.base || entry.base.is_null()) {
        fields.add(entry.field, entry.value);
      } else if (const std::optional<Value> total = plus(entry.value, entry.base)) {
        fields.set(entry.field, total);
      }
    }
  }

 private:
  static constexpr std::size_t usual_entries = 32;

  struct Entry {
    std::string_view field;
    double time = 0;
    Json value;
    Json base;
    std::string_view unit;
    std::size_t position = 0;
  };

  /// The first of the four labels that is there, and whether it has that label's type.
  static std::pair<const Json&, bool> value_of(const Record& record) {
    if (record.value) {
      return {record.value, record.value.is_number()};
    }
    if (record.boolean) {
      return {record.boolean, record.boolean.is_bool()};
    }
    const Json& text = record.text ? record.text : record.data;
    return {text, text.text().has_value()};
  }

  std::string_view field_of(const Record& record) {
    const std::optional<std::string_view> own = record.name.text();
    if (!own && record.name && !record.name.is_null()) {
      return {};
    }
    const std::string_view name = own.value_or("");
    // Checked before copying: a long base name would be copied once for each record.
    if (base_name_.size() + name.size() > 3 * limits::name_bytes) {
      throw Rejection(Outcome::name_too_long);
    }
    return without_device(base_name_.empty() ? name : message_.fields().keep({base_name_, name}),
                          device_);
  }

  Entry& add_entry(std::string_view field, double time, const Json& value) {
    names_.add(field);
    // Built in place, as copying one just written stalls the processor.
    Entry& entry = entries_.emplace_back();
    entry.field = field;
    entry.time = time;
    entry.value = value;
    entry.position = entries_.size();
    return entry;
  }

  void keep_latest() {
    const WallTime now = message_.environment().clock.to_wall(message_.arrived());
    const double now_seconds = std::chrono::duration<double>(now.time_since_epoch()).count();
    std::ranges::sort(entries_, std::greater{}, [now_seconds](const Entry& entry) {
      const double time = entry.time + (entry.time < least_unix_time ? now_seconds : 0);
      return std::tuple(entry.field, time, entry.position);
    });
    entries_.erase(std::ranges::unique(entries_, {}, &Entry::field).begin(), entries_.end());
    std::ranges::sort(entries_, {}, &Entry::position);
  }

  std::optional<Moment> moment_of(double time) {
    if (time >= least_unix_time) {
      return message_.trust(from_unix_seconds(time));
    }
    // A replayed pack counts from when it was sent, which nobody knows.
    if (time == 0 || message_.replayed()) {
      return std::nullopt;
    }
    return message_.trust_offset(from_unix_seconds(time).time_since_epoch());
  }

  Decoding& message_;
  std::string_view device_;
  std::string_view base_name_;
  double base_time_ = 0;
  Json base_value_;
  Json base_sum_;
  Json base_unit_;
  RepeatCheck names_;
  std::pmr::vector<Entry> entries_;
};

/// senml/<name of one or more levels>, in the JSON of RFC 8428
class SenmlDecoder : public Decoder {
 public:
  Verdict decode(Decoding& message) override {
    const std::string_view device = text_of(message.levels());
    if (device.empty()) {
      return empty_level();
    }
    message.extend_id(device);
    const bool opens_object = message.payload().word().starts_with('{');
    const Json records = message.payload().json_unless_damaged(opens_object ? '{' : '[');

    constexpr std::string_view not_a_pack = "the payload is not a JSON array of SenML records";
    std::string_view fault = records.is_array() ? "" : not_a_pack;
    Pack pack(message, device);
    records.for_each_element([&](const Json& object) {
      const Record record(object);
      const double version = record.version ? record.version.number().value_or(0) : 0;
      if (!object.is_object()) {
        fault = not_a_pack;
      } else if (record.must_understand) {
        fault = "a label ends in _, which means that it must be understood";
      } else if (version > 10 && version != 26) {  // 26 only adds units
        fault = "bver names a newer version of SenML";
      } else {
        pack.add(record);
      }
    });
    if (!fault.empty()) {
      return ignored(fault);
    }
    pack.add_fields();
    return message.submit();
  }
};

}  // namespace
}  // namespace senml

Preset senml_preset() {
  return {.name = "senml",
          .base = "senml",
          .filters = {"#"},
          .defaults = {.ttl = Ttl::learned(std::chrono::hours{1})},
          .make = make_decoder<senml::SenmlDecoder>};
}

}  // namespace edgestate::decode
