#include "edgestate/device/publisher.hpp"

#include "delta_reader.hpp"
#include "utf8.hpp"

namespace edgestate::device {
namespace {

constexpr std::string_view topic_root = "devices/";

bool is_device_id(std::string_view id) {
  const std::size_t slash = id.find('/');
  const bool has_two_levels = slash != std::string_view::npos && slash > 0 &&
                              slash + 1 < id.size() && slash == id.rfind('/');
  return has_two_levels && id.find_first_of({"+#\0", 3}) == std::string_view::npos && is_utf8(id);
}

/// Returns where the topic starts.
std::size_t put_topic(TextWriter& out, std::string_view device_id, std::string_view leaf) {
  const std::size_t start = out.text().size();
  out.put(topic_root);
  out.put(device_id);
  out.put(leaf);
  out.put('\0');
  return start;
}

bool is_whole_object(std::string_view payload) {
  DeltaReader reader(payload);
  Desired member;
  while (reader.next(member)) {
  }
  return reader.complete();
}

}  // namespace

Publisher::Publisher(std::string_view device_id, Buffer buffer) {
  if (!is_device_id(device_id)) {
    last_error_ = PublisherError::bad_device_id;
    return;
  }
  TextWriter topics(buffer);
  const std::size_t state = put_topic(topics, device_id, "/state");
  const std::size_t availability = put_topic(topics, device_id, "/availability");
  const std::size_t delta = put_topic(topics, device_id, "/delta");
  const std::size_t used = topics.text().size();
  if (used >= buffer.size) {
    last_error_ = PublisherError::buffer_too_small;
    return;
  }
  device_id_ = {buffer.data + topic_root.size(), device_id.size()};
  state_topic_ = buffer.data + state;
  availability_topic_ = buffer.data + availability;
  delta_topic_ = buffer.data + delta;
  message_ = {buffer.data + used, buffer.size - used};
}

bool Publisher::add(Field& field) {
  const std::string_view name = field.name_;
  if (name.empty() || name == "ts" || !is_utf8(name) || find(name) != nullptr) {
    return false;
  }
  Field** end = &fields_;
  while (*end != nullptr) {
    end = &(*end)->next_;
  }
  *end = &field;
  return true;
}

void Publisher::on_delta(DeltaHandler handler, void* context) {
  delta_handler_ = handler;
  delta_context_ = context;
}

void Publisher::connected() {
  connected_ = is_usable();
  subscribed_ = false;
  announced_ = false;
  for (Field* field = fields_; field != nullptr; field = field->next_) {
    field->wanted_ = true;
  }
}

void Publisher::received(std::string_view topic, std::string_view payload) {
  // An empty payload is the gateway clearing its retained message.
  if (topic != delta_topic_ || payload.empty() || delta_handler_ == nullptr) {
    return;
  }
  if (!is_whole_object(payload)) {
    last_error_ = PublisherError::bad_delta;
    return;
  }
  DeltaReader reader(payload);
  Desired desired;
  while (reader.next(desired)) {
    delta_handler_(desired, delta_context_);
    if (Field* const field = find(desired.name)) {
      field->wanted_ = true;
    }
  }
  if (reader.skipped()) {
    last_error_ = PublisherError::name_too_long;
  }
}

void Publisher::poll(BrokerClient& client, Millis now) {
  for (Field* field = fields_; field != nullptr; field = field->next_) {
    field->advance_to(now);
  }
  if (!connected_ || !announce(client)) {
    return;
  }
  Field* field = fields_;
  while (field != nullptr) {
    if (!field->is_due()) {
      field = field->next_;
      continue;
    }
    TextWriter message(message_);
    Field* const left_over = write_message(field, message);
    if (left_over == field) {
      last_error_ = PublisherError::buffer_too_small;
      field = field->next_;
      continue;
    }
    if (!client.publish(state_topic_, message.text(), /*retain=*/false)) {
      return;
    }
    for (; field != left_over; field = field->next_) {
      if (field->is_due()) {
        field->mark_sent(now);
      }
    }
  }
}

Field* Publisher::find(std::string_view name) const {
  Field* field = fields_;
  while (field != nullptr && field->name_ != name) {
    field = field->next_;
  }
  return field;
}

bool Publisher::announce(BrokerClient& client) {
  if (!subscribed_ && delta_handler_ != nullptr) {
    subscribed_ = client.subscribe(delta_topic_);
  }
  announced_ = announced_ || client.publish(availability_topic_, "online", /*retain=*/true);
  return announced_;
}

Field* Publisher::write_message(Field* first, TextWriter& out) {
  Field* field = first;
  for (; field != nullptr; field = field->next_) {
    if (!field->is_due()) {
      continue;
    }
    TextWriter longer = out;
    longer.put(field == first ? '{' : ',');
    longer.put_quoted(field->name_);
    longer.put(':');
    field->write_value(longer);
    TextWriter closed = longer;
    closed.put('}');
    if (!closed.fits()) {
      break;
    }
    out = longer;
  }
  out.put('}');
  return field;
}

}  // namespace edgestate::device
