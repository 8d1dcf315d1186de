#include "gateway/decode/fields.hpp"

#include <algorithm>
#include <span>
#include <tuple>
#include <utility>

#include "gateway/decode/payload.hpp"
#include "gateway/decode/verdict.hpp"

namespace edgestate::decode {
namespace {

constexpr std::size_t usual_changes = 512;

/// Appends compact JSON. Returns false if there is a "no reading" anywhere in it.
bool append_compact(std::string& out, Json json, std::size_t depth) {
  if (const std::optional<Value> scalar = json.scalar()) {
    append_json(out, *scalar);
    return true;
  }
  if (!json.is_array() && !json.is_object()) {
    out += "null";
    return json.is_null();
  }
  if (depth >= max_json_depth) {
    reject_too_deep();
  }
  bool complete = true;
  std::string_view separator;
  out += json.is_array() ? '[' : '{';
  json.for_each_element([&](Json element) {
    out += std::exchange(separator, ",");
    complete = append_compact(out, element, depth + 1) && complete;
  });
  json.for_each_member([&](std::string_view key, Json value) {
    out += std::exchange(separator, ",");
    append_json_string(out, key);
    out += ':';
    complete = append_compact(out, value, depth + 1) && complete;
  });
  out += json.is_array() ? ']' : '}';
  return complete;
}

std::size_t rough_hash(std::string_view key) {
  if (key.empty()) {
    return 0;
  }
  const auto byte = [key](std::size_t at) {
    return std::size_t{static_cast<unsigned char>(key[at])};
  };
  return key.size() * 157 + byte(0) * 37U + byte(key.size() / 2) * 11U + byte(key.size() - 1);
}

}  // namespace

void RepeatCheck::add(std::string_view name) {
  const std::size_t hash = rough_hash(name) % seen_.size();
  may_repeat_ = may_repeat_ || seen_[hash];
  seen_[hash] = true;
}

void Fields::reset() {
  changes_.clear();
  marks_.clear();
  members_.clear();
  prefix_.clear();
  measured_.reset();
  arena_.release();
  // One huge message must not hold memory for good.
  if (std::max({changes_.capacity(), marks_.capacity(), members_.capacity()}) > usual_changes) {
    changes_.shrink_to_fit();
    marks_.shrink_to_fit();
    members_.shrink_to_fit();
  }
  if (prefix_.capacity() + array_text_.capacity() > limits::value_bytes) {
    prefix_.shrink_to_fit();
    std::string().swap(array_text_);
  }
}

std::string_view Fields::keep(std::initializer_list<std::string_view> pieces) {
  std::size_t length = 0;
  for (const std::string_view piece : pieces) {
    length += piece.size();
  }
  auto* const copy = static_cast<char*>(arena_.allocate(length, 1));
  char* end = copy;
  for (const std::string_view piece : pieces) {
    end += piece.copy(end, piece.size());
  }
  return {copy, length};
}

void Fields::date_all(std::optional<Moment> measured) {
  if (measured) {
    for (FieldChange& change : changes_) {
      change.measured = measured;
    }
  }
}

FieldChange& Fields::add_change(std::string_view name) {
  if (changes_.size() == max_changes) {
    throw Rejection(Outcome::too_many_fields);
  }
  FieldChange& change = changes_.emplace_back();
  change.name = name;
  change.measured = measured_;
  return change;
}

void Fields::set(std::string_view name, const std::optional<Value>& value) {
  add_change(name).value = value;
}

void Fields::mark(std::string_view name, FieldMark::Kind kind) {
  if (marks_.size() == max_changes) {
    throw Rejection(Outcome::too_many_fields);
  }
  marks_.push_back({name, kind});
}

void Fields::add(std::string_view name, const Json& value) {
  add_nested(name, value, 0);
}

void Fields::add_bare(std::string_view name, Json json, std::string_view text) {
  if (json) {
    add(name, json);
  } else {
    set(name, without_framing(text));
  }
}

// Runs for every field. A value is built in place, as copying one just written stalls the
// processor.
[[gnu::flatten]] void Fields::add_nested(std::string_view key, const Json& value,
                                         std::size_t depth) {
  const bool is_scalar =
      value.visit_scalar([&](auto scalar) { add_change(full_name(key)).value.emplace(scalar); });
  if (!is_scalar) {
    add_other(key, value, depth);
  }
}

[[gnu::noinline]] void Fields::add_other(std::string_view key, const Json& value,
                                         std::size_t depth) {
  if (value.is_null()) {
    add_change(full_name(key));
  } else if (value.is_array()) {
    array_text_.clear();
    if (append_compact(array_text_, value, depth)) {
      set(full_name(key), JsonArray{keep(array_text_)});
    } else {
      mark(full_name(key));
    }
  } else if (value.is_no_reading()) {
    mark(full_name(key));
  } else if (value.is_object()) {
    if (depth >= max_json_depth) {
      reject_too_deep();
    }
    const std::size_t outer_length = prefix_.size();
    prefix_ += key;
    prefix_ += '.';
    flatten(value, depth + 1, every_member);
    prefix_.resize(outer_length);
  }
}

std::string_view Fields::full_name(std::string_view key) {
  return prefix_.empty() ? key : with_prefix(key);
}

[[gnu::noinline]] std::string_view Fields::with_prefix(std::string_view key) {
  // Checked before copying: a long prefix would be copied once for each member under it.
  if (prefix_.size() + key.size() > limits::name_bytes) {
    throw Rejection(Outcome::name_too_long);
  }
  return keep({prefix_, key});
}

void Fields::drop_repeated(std::size_t first_member) {
  const std::span<Member> members = std::span(members_).subspan(first_member);
  std::size_t kept = members.front().first;
  // Keys lie in the parser's buffer in the order of the text.
  const auto position = [](const Member& member) {
    return member.key.data();
  };
  std::ranges::sort(members, {}, [&](const Member& member) {
    return std::tuple(member.key.size(), member.key, position(member));
  });
  bool repeats = false;
  for (std::size_t i = 0; i + 1 < members.size(); ++i) {
    if (members[i].key == members[i + 1].key) {
      members[i].end = members[i].first;
      repeats = true;
    }
  }
  if (!repeats) {
    return;
  }
  std::ranges::sort(members, {}, position);
  for (const Member& member : members) {
    for (std::size_t change = member.first; change < member.end; ++change) {
      changes_[kept++] = changes_[change];
    }
  }
  changes_.resize(kept);
}

}  // namespace edgestate::decode
