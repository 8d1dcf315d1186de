#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace edgestate::device {

/// Memory that the caller lends, for as long as the borrower lives.
struct Buffer {
  constexpr Buffer(char* start, std::size_t length) : data(start), size(length) {}
  template <std::size_t Size>
  constexpr Buffer(char (&array)[Size]) : data(array), size(Size) {}

  char* data;
  std::size_t size;
};

/// Appends to a buffer, and remembers whether something did not fit.
class TextWriter {
 public:
  explicit TextWriter(Buffer buffer) : buffer_(buffer) {}

  void put(char character);
  void put(std::string_view text);
  /// As a JSON string.
  void put_quoted(std::string_view text);
  /// `scaled` divided by ten to the power of `decimals`, with no trailing zeros.
  void put_decimal(std::int64_t scaled, unsigned decimals);

  bool fits() const { return size_ <= buffer_.size; }
  /// Only meaningful while `fits`.
  std::string_view text() const { return {buffer_.data, size_}; }

 private:
  Buffer buffer_;
  std::size_t size_ = 0;
};

}  // namespace edgestate::device
