#include "gateway/templates/renderer.hpp"

#include <simdjson.h>

#include <cmath>
#include <string>

#include "gateway/templates/functions.hpp"
#include "gateway/templates/operators.hpp"
#include "gateway/templates/printing.hpp"
#include "gateway/templates/strings.hpp"

namespace edgestate::templates {
namespace {

bool compares(std::uint16_t comparison, const Datum& left, const Datum& right, Workspace& work) {
  switch (comparison) {
    case Node::equal:
      return equals(left, right, work);
    case Node::unequal:
      return !equals(left, right, work);
    case Node::at_most:
      return std::is_lteq(order(left, right, work));
    case Node::at_least:
      return std::is_gteq(order(left, right, work));
    case Node::less:
      return std::is_lt(order(left, right, work));
    case Node::greater:
      return std::is_gt(order(left, right, work));
    default:
      return contains(right, left, work) == (comparison == Node::in);
  }
}

Datum with_sign(const Datum& number, bool minus, Workspace& work) {
  return as_real(number)
             ? calculate(Arithmetic::multiply, number, std::int64_t{minus ? -1 : 1}, work)
             : work.fail(wrong_type);
}

}  // namespace

void Renderer::load(std::string_view payload, const simdjson::dom::element* json) {
  unload();
  payload_ = payload;
  json_ = json != nullptr ? convert(*json) : Undefined{};
  payload_steps_left_ = max_payload_steps;
}

void Renderer::unload() {
  payload_memory_.release();
  work_.begin(0);
  steps_lent_ = 0;
}

Datum Renderer::convert(simdjson::dom::element json) {
  using Type = simdjson::dom::element_type;
  switch (json.type()) {
    case Type::BOOL:
      return json.get_bool().value_unsafe();
    case Type::INT64:
      return json.get_int64().value_unsafe();
    case Type::UINT64:
      return json.get_uint64().value_unsafe();
    case Type::DOUBLE:
      return json.get_double().value_unsafe();
    case Type::STRING: {
      const std::string_view text = json.get_string().value_unsafe();
      return !text.empty() && text == nan_mark_ ? Datum{std::nan("")} : Datum{text};
    }
    case Type::ARRAY: {
      const simdjson::dom::array array = json.get_array().value_unsafe();
      const std::span<Datum> items = payload_memory_.make<Datum>(array.size());
      auto next = items.begin();
      for (const simdjson::dom::element item : array) {
        *next++ = convert(item);
      }
      return payload_memory_.list(items);
    }
    case Type::OBJECT: {
      const simdjson::dom::object object = json.get_object().value_unsafe();
      const std::span<Member> members = payload_memory_.make<Member>(object.size());
      auto next = members.begin();
      for (const simdjson::dom::key_value_pair member : object) {
        *next++ = {member.key, convert(member.value)};
      }
      return payload_memory_.dict(members);
    }
    default:
      return None{};
  }
}

void Renderer::begin_run() {
  payload_steps_left_ -= steps_lent_ - work_.steps_left();
  steps_lent_ = std::min(payload_steps_left_, max_template_steps);
  work_.begin(steps_lent_);
}

Datum Renderer::run_none() {
  begin_run();
  return payload_;
}

Datum Renderer::run(const Template& program) {
  begin_run();
  program_ = &program;
  variables_.resize(program.variables_);
  variables_[Node::value] = payload_;
  variables_[Node::value_json] = json_;
  std::fill(variables_.begin() + Node::value_json + 1, variables_.end(), Undefined{});
  const Datum result = evaluate(*node_at(program.root_));
  return work_.failed() ? Undefined{} : result;
}

std::string_view Renderer::print(const Datum& result) {
  const std::string_view text = to_text(result, work_);
  return work_.failed() ? "" : strip(text);
}

const Node* Renderer::node_at(std::uint16_t index) const {
  return index != 0 ? &program_->nodes_[index] : nullptr;
}

Datum Renderer::evaluate(const Node& node) {
  if (!work_.spend(1)) {
    return Undefined{};
  }
  switch (node.kind) {
    case Node::Kind::constant:
      return program_->constants_[node.detail];
    case Node::Kind::variable:
      return variables_[node.detail];
    case Node::Kind::list:
    case Node::Kind::dict:
      return evaluate_collection(node);
    case Node::Kind::call:
      return evaluate_call(node);
    case Node::Kind::compare:
      return evaluate_compare(node);
    case Node::Kind::choice:
      return evaluate_choice(node);
    case Node::Kind::text:
      return evaluate_text(node);
    default:
      break;
  }
  const Node& child = program_->nodes_[node.child];
  const Node& second = program_->nodes_[child.sibling];
  const Datum first = evaluate(child);
  switch (node.kind) {
    case Node::Kind::item:
      return item_of(first, evaluate(second), work_);
    case Node::Kind::arithmetic:
      return calculate(static_cast<Arithmetic>(node.detail), first, evaluate(second), work_);
    case Node::Kind::both:
      return is_true(first) ? evaluate(second) : first;
    case Node::Kind::either:
      return is_true(first) ? first : evaluate(second);
    case Node::Kind::negation:
      return !is_true(first);
    case Node::Kind::sign:
      return with_sign(first, node.detail == 1, work_);
    case Node::Kind::assign:
      variables_[node.detail] = first;
      return Undefined{};
    default:
      return first;
  }
}

Datum Renderer::evaluate_collection(const Node& node) {
  std::size_t count = 0;
  for (const Node* part = node_at(node.child); part != nullptr; part = node_at(part->sibling)) {
    ++count;
  }
  const std::span<Datum> items = work_.make<Datum>(count);
  const Node* part = node_at(node.child);
  for (Datum& item : items) {
    item = evaluate(*part);
    part = node_at(part->sibling);
  }
  if (node.kind == Node::Kind::list) {
    return work_.list(items);
  }
  const std::span<Member> members = work_.make<Member>(count / 2);
  for (std::size_t i = 0; i < members.size(); ++i) {
    members[i] = {items[2 * i], items[2 * i + 1]};
    if (is_container(members[i].key)) {
      return work_.fail(wrong_type);
    }
  }
  return work_.dict(members);
}

Datum Renderer::evaluate_call(const Node& node) {
  const Node* part = node_at(node.child);
  const Datum subject = evaluate(*part);
  Call call{.subject = subject, .work = work_};
  while ((part = node_at(part->sibling)) != nullptr) {
    call.arguments[part->detail] = evaluate(*part);
  }
  // A function costs more than other steps, as when it rounds.
  return work_.spend(16) ? functions()[node.detail].run(call) : Undefined{};
}

Datum Renderer::evaluate_compare(const Node& node) {
  const Node* part = node_at(node.child);
  Datum left = evaluate(*part);
  while ((part = node_at(part->sibling)) != nullptr) {
    const Datum right = evaluate(*part);
    if (!compares(part->detail, left, right, work_)) {
      return false;
    }
    left = right;
  }
  return true;
}

Datum Renderer::evaluate_choice(const Node& node) {
  const Node* part = node_at(node.child);
  while (part != nullptr && part->sibling != 0) {
    const Node& result = program_->nodes_[part->sibling];
    if (is_true(evaluate(*part))) {
      return evaluate(result);
    }
    part = node_at(result.sibling);
  }
  return part != nullptr ? evaluate(*part) : Undefined{};
}

Datum Renderer::evaluate_text(const Node& node) {
  std::string out;
  for (const Node* part = node_at(node.child); part != nullptr; part = node_at(part->sibling)) {
    out += to_text(evaluate(*part), work_);
  }
  return work_.keep(out);
}

}  // namespace edgestate::templates
