#include <map>
#include <span>

#include "gateway/decode/presets.hpp"
#include "gateway/decode/presets/homie/retyping.hpp"
#include "gateway/decode/words.hpp"

namespace edgestate::decode {
namespace homie {
namespace {

/// homie/[5/]<device>/<node>/<property>, and attributes, which start with $
class HomieDecoder : public Decoder {
 public:
  Verdict decode(Decoding& message) override {
    const bool is_v5 = message.levels()[0] == "5";
    const Levels levels = message.levels().subspan(is_v5 ? 1 : 0);
    if (levels.size() < 2 || !is_id(levels[0])) {
      return not_state();
    }
    const Levels rest = levels.subspan(1);
    // Version 2 has `$online` in place of `$state`.
    const bool is_state = is_one_of(text_of(rest), "$state", "$online");
    const bool is_description = is_v5 && text_of(rest) == "$description";
    const bool names_property = rest.size() >= 2 && is_id(rest[0]) && is_id(rest[1]);
    const bool is_value = names_property && rest.size() == 2;
    const std::string_view attribute = names_property && !is_v5 && rest.size() == 3 ? rest[2] : "";
    const bool is_name = !is_v5 && text_of(rest) == "$name";
    if (!is_state && !is_description && !is_value && !is_name &&
        !is_one_of(attribute, "$datatype", "$unit")) {
      return not_state();
    }

    message.extend_id(levels[0]);
    if (is_state) {
      return decode_state(message);
    }
    if (is_description) {
      return decode_description(message);
    }
    if (is_name) {
      message.description().info.name = without_framing(message.payload().text());
      return message.submit({.evidence = Evidence::none});
    }
    const std::string_view field = message.field_name(rest.first(2));
    if (attribute == "$unit") {
      set_unit(message.description(), field, trim(without_framing(message.payload().text())));
      return message.submit({.evidence = Evidence::none});
    }
    return is_value ? decode_value(message, field, is_v5) : decode_datatype(message, field);
  }

 private:
  static bool is_id(std::string_view level) { return !level.empty() && !level.starts_with('$'); }

  static void set_unit(Description& description, std::string_view field, std::string_view unit) {
    if (unit.empty()) {
      description.units.erase(std::string(field));
    } else {
      description.units.insert_or_assign(std::string(field), unit);
    }
  }

  static Property recall(Decoding& message, std::string_view field) {
    const std::optional<DeviceView> device = message.find(message.id());
    const std::optional<std::string> note = device ? device->note(field) : std::nullopt;
    return note ? Property::from_note(message.fields().keep(*note)) : Property{};
  }

  static Verdict decode_state(Decoding& message) {
    if (message.payload().empty()) {
      return message.submit({.evidence = Evidence::removal});
    }
    const std::string_view word = message.payload().word();
    Evidence availability = Evidence::none;
    if (message.levels().back() == "$online") {
      availability = availability_of_flag(word);
    } else if (spells(word, {"init", "ready", "alert"})) {
      availability = Evidence::online;
    } else if (spells(word, {"sleeping"})) {
      availability = Evidence::asleep;
    } else if (spells(word, {"lost", "disconnected"})) {
      availability = Evidence::offline;
    }
    return message.submit_hub_availability(message.words().of(word, availability));
  }

  static Verdict decode_value(Decoding& message, std::string_view field, bool is_v5) {
    const std::string_view text = message.payload().text();
    Property property = recall(message, field);
    property.read_as = property.declared;
    if (text.empty()) {
      property.text.reset();
      message.fields().set(field, std::nullopt);
    } else {
      // An empty payload deletes the value, so version 5 sends the empty string as one NUL byte.
      property.text = is_v5 && text == std::string_view("\0", 1) ? "" : text;
      add_typed(message, field, *property.text, property.declared);
    }
    const NoteChange note = property.to_note(message.fields(), field);
    // Only `$state` says whether the device is back.
    return message.submit({.evidence = text.empty() ? Evidence::none : Evidence::relayed_report,
                           .notes = std::span(&note, 1)});
  }

  static Verdict decode_datatype(Decoding& message, std::string_view field) {
    Retyping retyping(message);
    if (message.payload().empty()) {
      retyping.forget(field, recall(message, field));
    } else {
      retyping.declare(field, recall(message, field), datatype_named(message.payload().word()));
    }
    return retyping.submit();
  }

  static std::map<std::string_view, Datatype> read_properties(Decoding& message, Json description) {
    Fields& fields = message.fields();
    std::map<std::string_view, Datatype> datatypes;
    description["nodes"].for_each_member([&](std::string_view node, Json about_node) {
      about_node["properties"].for_each_member([&](std::string_view property, Json about) {
        // A longer name can never be a field.
        if (node.size() + 1 + property.size() <= limits::name_bytes) {
          const std::string_view field = fields.keep({node, ".", property});
          datatypes[field] = datatype_named(about["datatype"].text().value_or(""));
          set_unit(message.description(), field, about["unit"].text().value_or(""));
        }
        if (datatypes.size() > limits::fields) {
          throw Rejection(Outcome::too_many_fields);
        }
      });
    });
    return datatypes;
  }

  static Verdict decode_description(Decoding& message) {
    const Json description = message.payload().metadata();
    if (!description.is_object() && !message.payload().empty()) {
      return not_an_object();
    }
    Fields& fields = message.fields();
    // Only the root of a tree of devices has a last will.
    const std::string_view root = description["root"].text().value_or("");
    const std::string_view bridge = root.empty() ? "" : message.id_of(root);
    message.description() = {
        .info = {.name = std::string(description["name"].text().value_or(""))}};
    const std::map<std::string_view, Datatype> datatypes = read_properties(message, description);

    std::map<std::string_view, Property> properties;
    if (const std::optional<DeviceView> device = message.find(message.id())) {
      device->for_each_note([&](const Note& note) {
        if (!note.durable && note.key != described) {
          properties[fields.keep(note.key)] = Property::from_note(fields.keep(note.bytes));
        }
      });
    }
    Retyping retyping(message);
    for (const auto& [field, property] : properties) {
      if (!datatypes.contains(field)) {
        retyping.forget(field, property);
      }
    }
    for (const auto& [field, datatype] : datatypes) {
      retyping.declare(field, properties[field], datatype);
    }
    // Without a note, the store would keep nothing of a device that has yet to send a value.
    retyping.add_note({.key = described, .bytes = root.empty() ? std::nullopt : std::optional("")});
    return retyping.submit({.bridge = bridge});
  }

  static constexpr std::string_view described = "$description";
};

}  // namespace
}  // namespace homie

Preset homie_preset() {
  return {.name = "homie",
          .base = "homie",
          .filters = {"#"},
          .defaults = {.ttl = Ttl::while_online()},
          .make = make_decoder<homie::HomieDecoder>};
}

}  // namespace edgestate::decode
