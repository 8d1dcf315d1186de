#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <memory_resource>
#include <span>
#include <string_view>

#include "gateway/templates/datum.hpp"

namespace edgestate::templates {

/// Memory that is given back all at once.
class Arena {
 public:
  template <typename Item>
  std::span<Item> make(std::size_t count) {
    auto* items = static_cast<Item*>(memory_.allocate(count * sizeof(Item), alignof(Item)));
    std::uninitialized_default_construct_n(items, count);
    used_ = true;
    return {items, count};
  }

  std::string_view keep(std::string_view text) {
    const std::span<char> copy = make<char>(text.size());
    std::ranges::copy(text, copy.begin());
    return {copy.data(), copy.size()};
  }

  Datum list(std::span<const Datum> items) { return &(make<List>(1)[0] = {items}); }
  Datum dict(std::span<const Member> members) { return &(make<Dict>(1)[0] = {members}); }

  void release() {
    if (used_) {
      memory_.release();
      used_ = false;
    }
  }

 private:
  alignas(Datum) std::array<std::byte, 8192> start_{};
  std::pmr::monotonic_buffer_resource memory_{start_.data(), start_.size()};
  bool used_ = false;
};

/// The memory and the allowance of work of one run of a template. Templates fail as a matter of
/// course, on messages that are not for them, so a failure is a flag here and not an exception.
class Workspace : public Arena {
 public:
  void begin(std::size_t steps) {
    release();
    steps_left_ = steps;
    failure_ = {};
  }

  /// `cause` is static text. The first one stays.
  Datum fail(std::string_view cause) {
    if (!failed()) {
      failure_ = cause;
    }
    return Undefined{};
  }

  /// Whether the run may go on. A step is one operation, or one byte or item that it reads or
  /// makes.
  bool spend(std::uint64_t steps) {
    if (steps > steps_left_) {
      fail("it takes too much work");
    } else {
      steps_left_ -= static_cast<std::size_t>(steps);
    }
    return !failed();
  }

  bool failed() const { return !failure_.empty(); }
  std::string_view failure() const { return failure_; }
  std::size_t steps_left() const { return steps_left_; }

 private:
  std::size_t steps_left_ = 0;
  std::string_view failure_;
};

}  // namespace edgestate::templates
