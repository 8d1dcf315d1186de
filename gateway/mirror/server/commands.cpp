#include "gateway/mirror/server/commands.hpp"

#include <algorithm>
#include <span>

#include "gateway/mirror/server/resp.hpp"

namespace edgestate::mirror {
namespace {

bool has_value(const Field& field) {
  return !field.json.empty();
}

class CommandWriter {
 public:
  CommandWriter(std::string& out, std::string_view key, Duration clock_offset)
      : out_(out), key_(key), clock_offset_(clock_offset) {}

  std::size_t count() const { return count_; }

  void on_key(std::string_view command) { begin({command, key_}, 0); }

  void remove(std::span<const std::string> names) {
    begin({"HDEL", key_}, names.size());
    for (const std::string& name : names) {
      append_word(out_, name);
    }
  }

  /// Sets those of the fields that have a value.
  void set(std::span<const Field> fields) {
    if (const auto values = std::ranges::count_if(fields, has_value); values > 0) {
      begin({"HSET", key_}, 2 * values);
      append_values(fields);
    }
  }

  void set_until(std::span<const Field> fields, BootTime deadline) {
    begin({"HSETEX", key_, "PXAT", date_of(deadline), "FIELDS", std::to_string(fields.size())},
          2 * fields.size());
    append_values(fields);
  }

  void expire_fields(std::span<const Field> fields, BootTime deadline) {
    begin({"HPEXPIREAT", key_, date_of(deadline), "FIELDS", std::to_string(fields.size())},
          fields.size());
    for (const Field& field : fields) {
      append_word(out_, field.name);
    }
  }

  void expire_key(BootTime deadline) { begin({"PEXPIREAT", key_, date_of(deadline)}, 0); }

  void ask_for(const Field& field) { begin({"HEXISTS", key_, field.name}, 0); }

  void set_string(const Field& value) {
    begin({"SET", key_, value.json, "PXAT", date_of(value.deadline)}, 0);
  }

 private:
  void begin(std::initializer_list<std::string_view> words, std::size_t more_words) {
    append_command(out_, words, more_words);
    ++count_;
  }

  void append_values(std::span<const Field> fields) {
    for (const Field& field : fields) {
      if (has_value(field)) {
        append_word(out_, field.name);
        append_word(out_, field.json);
      }
    }
  }

  std::string date_of(BootTime deadline) const {
    return std::to_string((deadline.time_since_epoch() + clock_offset_).count());
  }

  std::string& out_;
  std::string_view key_;
  Duration clock_offset_;
  std::size_t count_ = 0;
};

void write_with_field_ttls(CommandWriter& commands, std::span<const Field> fields,
                           Dialect dialect) {
  while (!fields.empty()) {
    const Field& first = fields.front();
    const auto end = std::ranges::find_if(fields, [&first](const Field& field) {
      return field.deadline != first.deadline || has_value(field) != has_value(first);
    });
    const std::span<const Field> alike(fields.begin(), end);
    if (has_value(first) && dialect == Dialect::set_with_ttl) {
      commands.set_until(alike, first.deadline);
    } else {
      commands.set(alike);
      commands.expire_fields(alike, first.deadline);
    }
    fields = fields.subspan(alike.size());
  }
}

Check write_readings(CommandWriter& commands, const Write& write, Dialect dialect) {
  if (write.whole) {
    commands.on_key("DEL");
  }
  if (!write.removed.empty()) {
    commands.remove(write.removed);
  }
  const bool by_field = dialect != Dialect::key_ttl && !write.expires_as_one;
  if (by_field) {
    write_with_field_ttls(commands, write.fields, dialect);
  } else if (write.length > 0 && !(write.fields.empty() && write.removed.empty())) {
    commands.set(write.fields);
    commands.expire_key(write.earliest);
  }
  // A partial write relies on fields that may have expired or been deleted, so check for them.
  const auto values = static_cast<std::size_t>(std::ranges::count_if(write.fields, has_value));
  const bool only_renews = values == 0 && !write.fields.empty() && commands.count() == 1;
  if (only_renews) {
    return by_field ? Check::fields_found : Check::found;
  }
  if (values < write.length) {
    commands.on_key("HLEN");
    return Check::length;
  }
  return Check::none;
}

Check write_statuses(CommandWriter& commands, const Write& write) {
  if (write.is_audit) {
    commands.ask_for(write.fields.front());
    return Check::found;
  }
  if (!write.removed.empty()) {
    commands.remove(write.removed);
  }
  commands.set(write.fields);
  return Check::none;
}

}  // namespace

Encoded encode_write(std::string& out, std::string_view key, const Write& write, Dialect dialect,
                     Duration clock_offset) {
  const std::size_t start = out.size();
  CommandWriter commands(out, key, clock_offset);
  Check check = Check::none;
  switch (write.target) {
    case Target::readings:
      check = write_readings(commands, write, dialect);
      break;
    case Target::statuses:
      check = write_statuses(commands, write);
      break;
    case Target::gateway:
      commands.set_string(write.fields.front());
      break;
  }
  if (commands.count() == 1) {
    return {1, check};
  }
  out.insert(start, "*1\r\n$5\r\nMULTI\r\n");
  append_command(out, {"EXEC"});
  return {commands.count() + 2, check};
}

}  // namespace edgestate::mirror
