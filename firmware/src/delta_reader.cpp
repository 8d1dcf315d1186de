#include "delta_reader.hpp"

#include <algorithm>

namespace edgestate::device {
namespace {

bool is_one_of(char character, std::string_view choices) {
  return choices.find(character) != std::string_view::npos;
}

void skip_space(Scanner& in) {
  while (is_one_of(in.peek(), " \t\r\n")) {
    in.next();
  }
}

char peek_token(Scanner& in) {
  skip_space(in);
  return in.peek();
}

}  // namespace

DeltaReader::DeltaReader(std::string_view payload) : in_(payload) {
  if (take_token('{')) {
    has_more_ = peek_token(in_) != '}' || take_separator();
  }
}

bool DeltaReader::next(Desired& member) {
  std::string_view key;
  while (has_more_ && take_key(key)) {
    if (peek_token(in_) == '{' && enter(key)) {
      has_more_ = peek_token(in_) != '}' || take_separator();
      continue;
    }
    if (!take_value(member.json)) {
      break;
    }
    const std::optional<std::string_view> name = path_of(key);
    has_more_ = take_separator();
    if (name && member.json.front() != '{') {
      member.name = *name;
      return true;
    }
    skipped_ = true;
  }
  has_more_ = false;
  return false;
}

std::optional<std::string_view> DeltaReader::path_of(std::string_view key) {
  if (depth_ == 0) {
    return key;
  }
  const std::size_t prefix_size = prefix_sizes_[depth_];
  if (prefix_size + key.size() > longest_path) {
    return std::nullopt;
  }
  std::copy(key.begin(), key.end(), path_ + prefix_size);
  return std::string_view(path_, prefix_size + key.size());
}

bool DeltaReader::enter(std::string_view key) {
  const std::size_t prefix_size = prefix_sizes_[depth_];
  if (depth_ == most_levels - 1 || prefix_size + key.size() >= longest_path) {
    return false;
  }
  *std::copy(key.begin(), key.end(), path_ + prefix_size) = '.';
  prefix_sizes_[++depth_] = static_cast<std::uint8_t>(prefix_size + key.size() + 1);
  return take_token('{');
}

bool DeltaReader::take_token(char token) {
  skip_space(in_);
  return in_.take(token);
}

bool DeltaReader::take_key(std::string_view& key) {
  if (peek_token(in_) != '"' || !take_value(key)) {
    return false;
  }
  key.remove_prefix(1);
  key.remove_suffix(1);
  return take_token(':');
}

bool DeltaReader::take_separator() {
  while (take_token('}')) {
    if (depth_ == 0) {
      skip_space(in_);
      complete_ = in_.at_end();
      return false;
    }
    --depth_;
  }
  return take_token(',');
}

// Counts brackets and does not recurse, so that no message can overflow the stack.
bool DeltaReader::take_value(std::string_view& value) {
  skip_space(in_);
  const char* const start = in_.position();
  std::size_t depth = 0;
  while (!in_.at_end() && (depth > 0 || !is_one_of(in_.peek(), " \t\r\n,:]}"))) {
    const char character = in_.next();
    if (character == '"' && !take_rest_of_string()) {
      return false;
    }
    depth += is_one_of(character, "[{") ? 1 : 0;
    depth -= is_one_of(character, "]}") ? 1 : 0;
    if (depth == 0 && is_one_of(character, "\"]}")) {
      break;
    }
  }
  value = {start, static_cast<std::size_t>(in_.position() - start)};
  return depth == 0 && !value.empty();
}

bool DeltaReader::take_rest_of_string() {
  while (!in_.take('"')) {
    if (in_.at_end()) {
      return false;
    }
    in_.take('\\');
    in_.next();
  }
  return true;
}

}  // namespace edgestate::device
