#include "delta_reader.hpp"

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

}  // namespace

DeltaReader::DeltaReader(std::string_view payload) : in_(payload) {
  has_more_ = take_token('{') && !take_end();
}

bool DeltaReader::next(Desired& member) {
  has_more_ = has_more_ && take_value(member.name) && member.name.front() == '"' &&
              take_token(':') && take_value(member.json);
  if (!has_more_) {
    return false;
  }
  member.name.remove_prefix(1);
  member.name.remove_suffix(1);
  has_more_ = !take_end() && take_token(',');
  return true;
}

bool DeltaReader::take_token(char token) {
  skip_space(in_);
  return in_.take(token);
}

bool DeltaReader::take_end() {
  if (!take_token('}')) {
    return false;
  }
  skip_space(in_);
  complete_ = in_.at_end();
  return true;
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
