#include "gateway/decode/discovery/device.hpp"

#include <algorithm>
#include <chrono>
#include <map>
#include <tuple>

#include "gateway/core/text.hpp"

namespace edgestate::decode::discovery {
namespace {

Ttl ttl_of_seconds(std::uint32_t seconds) {
  return Ttl{std::chrono::seconds{seconds}};
}

class Compiler {
 public:
  Compiler(Device& device, bool with_attributes, RulePool& rules, TopicIndex& topics)
      : device_(device), with_attributes_(with_attributes), rules_(rules), topics_(topics) {}

  void add(const Entity& entity, const std::string& name) {
    const std::size_t first = device_.readers.size();
    for (const Input& input : entity.inputs) {
      if (input.form != Form::availability &&
          (input.form != Form::attributes || with_attributes_)) {
        add_reader(entity, input, name + input.part);
      }
    }
    if (device_.readers.size() == first) {
      return;
    }
    const std::uint16_t condition = add_condition(entity);
    const bool is_sensor = entity.address.component == "sensor";
    Ttl ttl = condition != no_condition && !is_sensor ? Ttl::while_online() : usual_ttl;
    ttl = entity.expire_after > 0 ? ttl_of_seconds(entity.expire_after) : ttl;
    const bool ends_sooner = entity.off_delay > 0 &&
                             (entity.expire_after == 0 || entity.off_delay < entity.expire_after);
    for (Reader& reader : std::span(device_.readers).subspan(first)) {
      reader.condition = condition;
      reader.ttl = ttl;
      reader.ttl_of_true =
          ends_sooner && !reader.reads_object() ? ttl_of_seconds(entity.off_delay) : ttl;
    }
    device_.should_report = device_.should_report || is_sensor || entity.expire_after > 0;
    all_expire_ = all_expire_ && entity.expire_after > 0;
    longest_expiry_ = std::max(longest_expiry_, entity.expire_after);
  }

  void finish() {
    if (all_expire_ && longest_expiry_ > 0) {
      device_.timeout = ttl_of_seconds(longest_expiry_);
    }
    std::ranges::stable_sort(device_.readers, std::less{}, &Reader::topic);
    device_.readers.shrink_to_fit();
    device_.names.shrink_to_fit();
  }

 private:
  /// Null if its template is not supported.
  std::shared_ptr<const Rule> rule_of(const Entity& entity, const Input& input) {
    try {
      return rules_.rule_for(input);
    } catch (const templates::Unsupported& unsupported) {
      device_.unsupported.push_back(
          printable(entity.address.config_topic() + "/config (" + unsupported.what() + ")"));
      return nullptr;
    }
  }

  void add_reader(const Entity& entity, const Input& input, const std::string& name) {
    if (std::shared_ptr<const Rule> rule = rule_of(entity, input)) {
      device_.readers.push_back({.topic = &topics_.add(input.topic),
                                 .rule = std::move(rule),
                                 .name_start = static_cast<std::uint32_t>(device_.names.size()),
                                 .name_length = static_cast<std::uint16_t>(name.size())});
      device_.names += name;
    }
  }

  std::uint16_t add_condition(const Entity& entity) {
    Condition condition{.mode = entity.availability_mode};
    for (const Input& input : entity.inputs) {
      std::shared_ptr<const Rule> rule =
          input.form == Form::availability ? rule_of(entity, input) : nullptr;
      if (rule == nullptr) {
        continue;
      }
      const bool shares = std::ranges::any_of(entity.inputs, [&input](const Input& other) {
        return other.form < Form::attributes && other.topic == input.topic;
      });
      Topic* topic = &topics_.add(input.topic);
      const auto [entry, is_new] =
          signals_.try_emplace({topic, rule.get(), shares}, device_.signals.size());
      if (is_new) {
        device_.signals.push_back({topic, std::move(rule), shares});
      }
      condition.signals.push_back(static_cast<std::uint32_t>(entry->second));
    }
    if (condition.signals.empty()) {
      return no_condition;
    }
    const auto [entry, is_new] =
        conditions_.try_emplace({condition.mode, condition.signals}, device_.conditions.size());
    if (is_new) {
      device_.conditions.push_back(std::move(condition));
    }
    return static_cast<std::uint16_t>(entry->second);
  }

  Device& device_;
  bool with_attributes_;
  RulePool& rules_;
  TopicIndex& topics_;
  std::map<std::tuple<const Topic*, const Rule*, bool>, std::size_t> signals_;
  std::map<std::pair<AvailabilityMode, std::vector<std::uint32_t>>, std::size_t> conditions_;
  bool all_expire_ = true;
  std::uint32_t longest_expiry_ = 0;
};

}  // namespace

std::span<const Reader> Device::readers_on(const Topic& topic) const {
  return std::ranges::equal_range(readers, &topic, std::less<const Topic*>{}, &Reader::topic);
}

std::vector<Topic*> Device::topics() const {
  std::vector<Topic*> all;
  all.reserve(readers.size() + signals.size());
  for (const Reader& reader : readers) {
    all.push_back(reader.topic);
  }
  for (const Signal& signal : signals) {
    all.push_back(signal.topic);
  }
  std::ranges::sort(all);
  all.erase(std::unique(all.begin(), all.end()), all.end());
  return all;
}

bool Device::watches(const Topic& topic) const {
  return std::ranges::count(signals, &topic, &Signal::topic) > 0;
}

Traits Device::traits() const {
  if (timeout) {
    return {.ttl = timeout, .listed = true};
  }
  if (std::ranges::any_of(signals, &Signal::is_own)) {
    return {.ttl = Ttl::while_online(), .listed = true};
  }
  return {.ttl = usual_ttl, .listed = true, .may_be_quiet = !should_report};
}

void compile(Device& device, const Entities& entities, bool with_attributes, RulePool& rules,
             TopicIndex& topics) {
  Compiler compiler(device, with_attributes, rules, topics);
  const std::vector<std::string> names = field_names(entities);
  for (std::size_t i = 0; i < entities.size(); ++i) {
    compiler.add(entities[i], names[i]);
  }
  compiler.finish();
}

}  // namespace edgestate::decode::discovery
