// The floats of 16 bits. They are only stored, and are computed with as float32.

#ifndef AXLETREE_BASE_HALVES_H_
#define AXLETREE_BASE_HALVES_H_

#include <bit>
#include <cstdint>

namespace axletree {

// Each conversion computes all of its cases and then chooses one, so that a loop can vectorise it.
struct Float16 {
  Float16() = default;

  // Rounds to the nearest, and a tie to the even one.
  explicit Float16(float number) {
    const uint32_t all = std::bit_cast<uint32_t>(number), magnitude = all & 0x7fffffff;
    const uint32_t normal = (magnitude - kRebias + 0xfff + (magnitude >> 13 & 1)) >> 13;
    // Adding a half leaves just the digits that a subnormal has, and the processor rounds them.
    const uint32_t subnormal =
        std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5f) - 0x3f000000;
    const uint32_t finite = magnitude < 0x38800000 ? subnormal : normal;
    const uint32_t special = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
    bits = (all >> 16 & 0x8000) | (magnitude < 0x47800000 ? finite : special);
  }

  explicit operator float() const {
    const uint32_t magnitude = bits & 0x7fff;
    const uint32_t subnormal = std::bit_cast<uint32_t>(static_cast<int32_t>(magnitude) * 0x1p-24f);
    const uint32_t other = (magnitude << 13) + (magnitude < 0x7c00 ? kRebias : 2 * kRebias);
    const uint32_t sign = static_cast<uint32_t>(bits & 0x8000) << 16;
    return std::bit_cast<float>(sign | (magnitude < 0x400 ? subnormal : other));
  }

  // The difference between the exponent biases of the two formats, in a float32's exponent field.
  static constexpr uint32_t kRebias = (127 - 15) << 23;

  uint16_t bits;
};

struct BFloat16 {
  BFloat16() = default;

  // Rounds to the nearest, and a tie to the even one. Rounding a NaN could make it infinite.
  explicit BFloat16(float number) {
    const uint32_t all = std::bit_cast<uint32_t>(number);
    bits = (number != number ? all | 0x400000 : all + 0x7fff + (all >> 16 & 1)) >> 16;
  }

  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

  uint16_t bits;
};

}  // namespace axletree

#endif  // AXLETREE_BASE_HALVES_H_
