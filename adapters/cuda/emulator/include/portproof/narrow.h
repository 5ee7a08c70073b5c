// The two 16-bit floating types. Arithmetic is done in double, and rounded once to nearest even.
#pragma once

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
};

}  // namespace portproof

#define PORTPROOF_NARROW_OPERATOR(op, name)                                                              \
  template <int N> portproof::Narrow<N> operator op(portproof::Narrow<N> a, portproof::Narrow<N> b) {    \
    return double(a) op double(b);                                                                       \
  }                                                                                                      \
  template <int N> portproof::NarrowPair<N> operator op(portproof::NarrowPair<N> a, portproof::NarrowPair<N> b) { \
    return {a.x op b.x, a.y op b.y};                                                                     \
  }                                                                                                      \
  template <int N> __forceinline__ auto& operator op##=(portproof::Narrow<N>& a, portproof::Like<portproof::Narrow<N>> b) { \
    return a = a op b;                                                                                   \
  }                                                                                                      \
  template <int N> __forceinline__ auto& operator op##=(portproof::NarrowPair<N>& a, portproof::NarrowPair<N> b) { \
    return a = a op b;                                                                                   \
  }                                                                                                      \
  template <int N> auto name(portproof::Narrow<N> a, portproof::Narrow<N> b) { return a op b; }          \
  template <int N> auto name##2(portproof::NarrowPair<N> a, portproof::NarrowPair<N> b) { return a op b; }

PORTPROOF_NARROW_OPERATOR(+, __hadd)
PORTPROOF_NARROW_OPERATOR(-, __hsub)
PORTPROOF_NARROW_OPERATOR(*, __hmul)
PORTPROOF_NARROW_OPERATOR(/, __hdiv)

template <int N> portproof::Narrow<N> operator-(portproof::Narrow<N> a) { return -float(a); }
template <int N> portproof::Narrow<N> __hneg(portproof::Narrow<N> a) { return -a; }
template <int N> portproof::Narrow<N> __habs(portproof::Narrow<N> a) { return fabsf(a); }
template <int N> portproof::Narrow<N> __hmin(portproof::Narrow<N> a, portproof::Narrow<N> b) { return fminf(a, b); }
template <int N> portproof::Narrow<N> __hmax(portproof::Narrow<N> a, portproof::Narrow<N> b) { return fmaxf(a, b); }
template <int N> bool __hisnan(portproof::Narrow<N> a) { return a != a; }
template <int N> bool __heq(portproof::Narrow<N> a, portproof::Narrow<N> b) { return a == b; }
template <int N> bool __hlt(portproof::Narrow<N> a, portproof::Narrow<N> b) { return a < b; }
template <int N> bool __hle(portproof::Narrow<N> a, portproof::Narrow<N> b) { return a <= b; }
template <int N> bool __hgt(portproof::Narrow<N> a, portproof::Narrow<N> b) { return a > b; }
template <int N> bool __hge(portproof::Narrow<N> a, portproof::Narrow<N> b) { return a >= b; }
template <int N> auto __hfma(portproof::Narrow<N> a, portproof::Narrow<N> b, portproof::Narrow<N> c) {
  return portproof::Narrow<N>(double(a) * double(b) + double(c));
}
template <int N> auto __hfma2(portproof::NarrowPair<N> a, portproof::NarrowPair<N> b, portproof::NarrowPair<N> c) {
  return portproof::NarrowPair<N>{__hfma(a.x, b.x, c.x), __hfma(a.y, b.y, c.y)};
}
template <int N> float __low2float(portproof::NarrowPair<N> a) { return a.x; }
template <int N> float __high2float(portproof::NarrowPair<N> a) { return a.y; }

// The conversions, whose names differ by type.
#define PORTPROOF_NARROW_CONVERSIONS(name, T, Pair)                                         \
  inline T __float2##name(float a) { return a; }                                            \
  inline T __float2##name##_rn(float a) { return a; }                                       \
  inline T __double2##name(double a) { return a; }                                          \
  inline float __##name##2float(T a) { return a; }                                          \
  inline float2 __##name##22float2(Pair a) { return {a.x, a.y}; }                           \
  inline Pair __float2##name##2_rn(float a) { return {a, a}; }                              \
  inline Pair __floats2##name##2_rn(float a, float b) { return {a, b}; }                    \
  inline Pair __float22##name##2_rn(float2 a) { return {a.x, a.y}; }                        \
  inline Pair __halves2##name##2(T a, T b) { return {a, b}; }                               \
  inline Pair __##name##2##name##2(T a) { return {a, a}; }                                  \
  inline T __low2##name(Pair a) { return a.x; }                                             \
  inline T __high2##name(Pair a) { return a.y; }                                            \
  inline Pair make_##name##2(T a, T b) { return {a, b}; }                                   \
  inline unsigned short __##name##_as_ushort(T a) { return a.bits; }                        \
  inline T __ushort_as_##name(unsigned short a) { return portproof::bits_as<T>(a); }
