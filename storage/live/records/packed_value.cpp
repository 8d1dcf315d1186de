#include "storage/live/records/packed_value.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "storage/live/records/short_text.hpp"
#include "storage/live/records/varint.hpp"

namespace edgestate::live {
namespace {

constexpr std::array<double, 7> powers_of_ten{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6};

struct BlobRef {
  TextId id;
  std::uint32_t length;
};

double decimal_to_float(std::int64_t digits, unsigned decimals) {
  return static_cast<double>(digits) / powers_of_ten[decimals];
}

}  // namespace

PackedValue PackedValue::at(const char* bytes) {
  const char* end = bytes + 1;
  switch (static_cast<Form>(*bytes & 15)) {
    case Form::boolean:
      break;
    case Form::natural:
    case Form::negative:
    case Form::decimal:
      read_varint(end);
      break;
    case Form::binary:
      end += sizeof(double);
      break;
    case Form::text:
      end += 1 + static_cast<unsigned char>(*end);
      break;
    case Form::blob:
      static_assert(blob_bytes == 1 + sizeof(BlobRef));
      end += sizeof(BlobRef);
      break;
  }
  return {bytes, end};
}

char PackedValue::tag(Form form, unsigned detail) {
  return static_cast<char>(static_cast<unsigned>(form) | detail << 4);
}

PackedValue PackedValue::pack_scalar(char* out, const Value& value) {
  if (const auto* number = std::get_if<double>(&value)) {
    return pack_float(out, *number);
  }
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    const auto bits = static_cast<std::uint64_t>(*number);
    return *number < 0 ? pack_varint(out, tag(Form::negative), ~bits)
                       : pack_varint(out, tag(Form::natural), bits);
  }
  if (const auto* flag = std::get_if<bool>(&value)) {
    *out = tag(Form::boolean, *flag ? 1 : 0);
    return {out, out + 1};
  }
  return pack_varint(out, tag(Form::natural), std::get<std::uint64_t>(value));
}

PackedValue PackedValue::pack_varint(char* out, char tag, std::uint64_t number) {
  *out = tag;
  return {out, write_varint(out + 1, number)};
}

// Sensors send a few decimals. The digits are kept only if they give back the very same float.
PackedValue PackedValue::pack_float(char* out, double number) {
  constexpr double largest_decimal = 1e12;
  const bool is_negative_zero = number == 0 && std::signbit(number);
  if (std::abs(number) < largest_decimal && !is_negative_zero) {
    // Starting at two decimals, the most common case takes one try.
    for (unsigned decimals = 2; decimals < powers_of_ten.size(); ++decimals) {
      const double scaled = number * powers_of_ten[decimals];
      const auto digits = static_cast<std::int64_t>(scaled + std::copysign(0.5, scaled));
      if (decimal_to_float(digits, decimals) == number) {
        return pack_varint(out, tag(Form::decimal, decimals), zigzag(digits));
      }
    }
  }
  *out = tag(Form::binary);
  return {out, write_unaligned(out + 1, number)};
}

PackedValue PackedValue::pack_text(char* out, TextKind kind, std::string_view text) {
  out[0] = tag(Form::text, static_cast<unsigned>(kind));
  out[1] = static_cast<char>(text.size());
  return {out, out + 2 + text.copy(out + 2, text.size())};
}

PackedValue PackedValue::pack_blob(char* out, TextKind kind, TextId blob, std::size_t length) {
  *out = tag(Form::blob, static_cast<unsigned>(kind));
  return {out, write_unaligned(out + 1, BlobRef{blob, static_cast<std::uint32_t>(length)})};
}

std::string_view PackedValue::text(const TextTable& texts, std::string& scratch) const {
  return is_blob() ? texts.read_blob(blob(), scratch) : bytes_.substr(2);
}

TextId PackedValue::blob() const {
  return read_unaligned<BlobRef>(bytes_.data() + 1).id;
}

std::size_t PackedValue::blob_length() const {
  return read_unaligned<BlobRef>(bytes_.data() + 1).length;
}

std::uint64_t PackedValue::varint() const {
  const char* in = bytes_.data() + 1;
  return read_varint(in);
}

Value PackedValue::unpack(const TextTable& texts, std::string& scratch) const {
  switch (form()) {
    case Form::boolean:
      return detail() != 0;
    case Form::natural:
      if (varint() > std::uint64_t{std::numeric_limits<std::int64_t>::max()}) {
        return varint();
      }
      return static_cast<std::int64_t>(varint());
    case Form::negative:
      return static_cast<std::int64_t>(~varint());
    case Form::decimal:
      return decimal_to_float(unzigzag(varint()), detail());
    case Form::binary:
      return read_unaligned<double>(bytes_.data() + 1);
    case Form::text:
    case Form::blob:
      break;
  }
  if (text_kind() == TextKind::array) {
    return JsonArray{text(texts, scratch)};
  }
  return text(texts, scratch);
}

}  // namespace edgestate::live
