// The two 16-bit floating types. Arithmetic is done in double, and rounded once to nearest even.
#pragma once

#include <limits>

namespace portproof {

template <int kFractionBits> struct Narrow {
  static constexpr int kBias = (1 << (14 - kFractionBits)) - 1;
  static constexpr unsigned kInfinity = (2 * kBias + 1) << kFractionBits;
  unsigned short bits;

  Narrow() = default;
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  __forceinline__ Narrow(T value) : bits(encode(double(value))) {}
  __forceinline__ operator float() const { return decode(bits); }

  static unsigned short encode(double value) {
    if (value != value) return 0x7FFF;
    const uint64_t wide = bits_as<uint64_t>(value);
    const int exponent = max(int(wide >> 52 & 0x7FF) - 1023, 1 - kBias);
    const unsigned sign = wide >> 63 << 15;
    if (exponent > kBias) return sign | kInfinity;
    // Adding 2^52 steps of the result's spacing rounds to a whole number of them.
    const double scale = bits_as<double>(uint64_t(exponent - kFractionBits + 52 + 1023) << 52);
    const unsigned steps = unsigned(bits_as<uint64_t>(fabs(value) + scale));
    return sign | (((exponent + kBias - 1) << kFractionBits) + steps);
  }

  static float decode(unsigned bits) {
    const unsigned sign = bits >> 15 << 31, magnitude = bits & 0x7FFF;
    const unsigned shifted = magnitude << (23 - kFractionBits);
    if (magnitude >= kInfinity) return bits_as<float>(sign | 0x7F800000 | shifted);
    return bits_as<float>(sign | shifted) * bits_as<float>(unsigned(254 - kBias) << 23);
  }
};

template <int N> struct alignas(4) NarrowPair {
  Narrow<N> x, y;

  NarrowPair() = default;
  __forceinline__ NarrowPair(Narrow<N> x, Narrow<N> y) : x(x), y(y) {}
};

// A NaN gives 0, and a number out of range the nearest that is in it.
template <class Integer> Integer clamped(float whole) {
  using Limits = std::numeric_limits<Integer>;
  return whole != whole ? 0 : whole >= float(Limits::max()) ? Limits::max() : whole <= float(Limits::min()) ? Limits::min() : Integer(whole);
}

// The nearest on one side: `side` is -1 for below, 1 for above, and 0 for towards zero.
template <class T> T directed(double value, int side) {
  T nearest = value;
  const double got = float(nearest);
  if (!side) side = value < 0 ? 1 : -1;
  if (side > 0 ? got < value : got > value) nearest.bits += (side > 0) == (value > 0) ? 1 : -1;
  return nearest;
}

}  // namespace portproof
