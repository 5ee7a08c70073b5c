// The operators and intrinsics of a 16-bit floating type T and its Pair. They are no templates, so
// that arguments convert as they do for CUDA's.
#pragma once

#include "narrow.h"

// A function of one, two or three values, and its twin that takes pairs.
#define PORTPROOF_UNARY(T, Pair, one, two, result) \
  inline T one(T a) { return result; }             \
  inline Pair two(Pair a) { return {one(a.x), one(a.y)}; }
#define PORTPROOF_BINARY(T, Pair, one, two, result) \
  inline T one(T a, T b) { return result; }         \
  inline Pair two(Pair a, Pair b) { return {one(a.x, b.x), one(a.y, b.y)}; }
#define PORTPROOF_TERNARY(T, Pair, one, two, result) \
  inline T one(T a, T b, T c) { return result; }     \
  inline Pair two(Pair a, Pair b, Pair c) { return {one(a.x, b.x, c.x), one(a.y, b.y, c.y)}; }

#define PORTPROOF_ARITHMETIC(T, Pair, op, name)                                    \
  PORTPROOF_BINARY(T, Pair, name, name##2, double(a) op double(b))                 \
  PORTPROOF_BINARY(T, Pair, name##_rn, name##2_rn, name(a, b))                     \
  PORTPROOF_BINARY(T, Pair, name##_sat, name##2_sat, __saturatef(name(a, b)))

// The operators are templates, so that `a * 2.f` is the product of two floats.
#define PORTPROOF_NARROW_OPERATOR(op)                                                                    \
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
  }
PORTPROOF_NARROW_OPERATOR(+)
PORTPROOF_NARROW_OPERATOR(-)
PORTPROOF_NARROW_OPERATOR(*)
PORTPROOF_NARROW_OPERATOR(/)
template <int N> portproof::Narrow<N> operator-(portproof::Narrow<N> a) { return -float(a); }
template <int N> portproof::NarrowPair<N> operator-(portproof::NarrowPair<N> a) { return {-a.x, -a.y}; }

// Of pairs, a comparison gives 1 or 0 in each half, a mask, or whether it holds for both.
#define PORTPROOF_COMPARISON(T, Pair, name, holds)                                                        \
  inline bool __h##name(T a, T b) { return holds; }                                                       \
  inline Pair __h##name##2(Pair a, Pair b) { return {__h##name(a.x, b.x), __h##name(a.y, b.y)}; }         \
  inline unsigned __h##name##2_mask(Pair a, Pair b) {                                                     \
    return __h##name(a.x, b.x) * 0xFFFFu | __h##name(a.y, b.y) * 0xFFFF0000u;                             \
  }                                                                                                       \
  inline bool __hb##name##2(Pair a, Pair b) { return __h##name(a.x, b.x) && __h##name(a.y, b.y); }
// Those that end in `u` hold for a NaN too.
#define PORTPROOF_COMPARISONS(T, Pair, name, op)                        \
  PORTPROOF_COMPARISON(T, Pair, name, a == a && b == b && a op b)       \
  PORTPROOF_COMPARISON(T, Pair, name##u, a != a || b != b || a op b)

#define PORTPROOF_MATH(T, Pair, name, result) PORTPROOF_UNARY(T, Pair, h##name, h2##name, result)

#define PORTPROOF_ROUNDED(name, T, from, From)                                   \
  inline T __##from##2##name##_rn(From a) { return a; }                          \
  inline T __##from##2##name##_rz(From a) { return portproof::directed<T>(a, 0); }  \
  inline T __##from##2##name##_rd(From a) { return portproof::directed<T>(a, -1); } \
  inline T __##from##2##name##_ru(From a) { return portproof::directed<T>(a, 1); }
#define PORTPROOF_INTEGER(name, T, to, To)                                             \
  PORTPROOF_ROUNDED(name, T, to, To)                                                   \
  inline To __##name##2##to##_rn(T a) { return portproof::clamped<To>(rintf(a)); }     \
  inline To __##name##2##to##_rz(T a) { return portproof::clamped<To>(truncf(a)); }    \
  inline To __##name##2##to##_rd(T a) { return portproof::clamped<To>(floorf(a)); }    \
  inline To __##name##2##to##_ru(T a) { return portproof::clamped<To>(ceilf(a)); }

#define PORTPROOF_NARROW_FUNCTIONS(name, T, Pair)                                                          \
  PORTPROOF_ARITHMETIC(T, Pair, +, __hadd)                                                                 \
  PORTPROOF_ARITHMETIC(T, Pair, -, __hsub)                                                                 \
  PORTPROOF_ARITHMETIC(T, Pair, *, __hmul)                                                                 \
  PORTPROOF_BINARY(T, Pair, __hdiv, __h2div, a / b)                                                        \
  PORTPROOF_UNARY(T, Pair, __hneg, __hneg2, -a)                                                            \
  PORTPROOF_UNARY(T, Pair, __habs, __habs2, fabsf(a))                                                      \
  /* Of two zeros, the negative one is the less. */                                                        \
  PORTPROOF_BINARY(T, Pair, __hmin, __hmin2, a == b ? (a.bits >> 15 ? a : b) : T(min(float(a), float(b)))) \
  PORTPROOF_BINARY(T, Pair, __hmax, __hmax2, a == b ? (a.bits >> 15 ? b : a) : T(max(float(a), float(b)))) \
  PORTPROOF_BINARY(T, Pair, __hmin_nan, __hmin2_nan, a != a || b != b ? T(NAN) : __hmin(a, b))             \
  PORTPROOF_BINARY(T, Pair, __hmax_nan, __hmax2_nan, a != a || b != b ? T(NAN) : __hmax(a, b))             \
  PORTPROOF_TERNARY(T, Pair, __hfma, __hfma2, double(a) * double(b) + double(c))                           \
  PORTPROOF_TERNARY(T, Pair, __hfma_sat, __hfma2_sat, __saturatef(__hfma(a, b, c)))                        \
  PORTPROOF_TERNARY(T, Pair, __hfma_relu, __hfma2_relu, __hmax_nan(__hfma(a, b, c), T(0)))                 \
  PORTPROOF_COMPARISONS(T, Pair, eq, ==) PORTPROOF_COMPARISONS(T, Pair, ne, !=)                            \
  PORTPROOF_COMPARISONS(T, Pair, lt, <) PORTPROOF_COMPARISONS(T, Pair, le, <=)                             \
  PORTPROOF_COMPARISONS(T, Pair, gt, >) PORTPROOF_COMPARISONS(T, Pair, ge, >=)                             \
  inline bool __hisnan(T a) { return a != a; }                                                             \
  inline Pair __hisnan2(Pair a) { return {__hisnan(a.x), __hisnan(a.y)}; }                                 \
  inline int __hisinf(T a) { return (float(a) == INFINITY) - (float(a) == -INFINITY); }                    \
  PORTPROOF_MATH(T, Pair, ceil, ceilf(a)) PORTPROOF_MATH(T, Pair, floor, floorf(a))                        \
  PORTPROOF_MATH(T, Pair, rint, rintf(a)) PORTPROOF_MATH(T, Pair, trunc, truncf(a))                        \
  PORTPROOF_MATH(T, Pair, sqrt, sqrt(double(a))) PORTPROOF_MATH(T, Pair, rsqrt, 1 / sqrt(double(a)))       \
  PORTPROOF_MATH(T, Pair, rcp, 1 / double(a)) PORTPROOF_MATH(T, Pair, tanh, tanh(double(a)))               \
  PORTPROOF_MATH(T, Pair, sin, sin(double(a))) PORTPROOF_MATH(T, Pair, cos, cos(double(a)))                \
  PORTPROOF_MATH(T, Pair, exp, exp(double(a))) PORTPROOF_MATH(T, Pair, log, log(double(a)))                \
  PORTPROOF_MATH(T, Pair, exp2, exp2(double(a))) PORTPROOF_MATH(T, Pair, log2, log2(double(a)))            \
  PORTPROOF_MATH(T, Pair, exp10, pow(10., double(a))) PORTPROOF_MATH(T, Pair, log10, log10(double(a)))     \
  PORTPROOF_ROUNDED(name, T, float, float)                                                                 \
  PORTPROOF_INTEGER(name, T, short, short) PORTPROOF_INTEGER(name, T, ushort, unsigned short)              \
  PORTPROOF_INTEGER(name, T, int, int) PORTPROOF_INTEGER(name, T, uint, unsigned)                          \
  inline T __float2##name(float a) { return a; }                                                           \
  inline T __double2##name(double a) { return a; }                                                         \
  inline float __##name##2float(T a) { return a; }                                                         \
  inline float __low2float(Pair a) { return a.x; }                                                         \
  inline float __high2float(Pair a) { return a.y; }                                                        \
  inline float2 __##name##22float2(Pair a) { return {a.x, a.y}; }                                          \
  inline Pair __float2##name##2_rn(float a) { return {a, a}; }                                             \
  inline Pair __floats2##name##2_rn(float a, float b) { return {a, b}; }                                   \
  inline Pair __float22##name##2_rn(float2 a) { return {a.x, a.y}; }                                       \
  inline Pair __halves2##name##2(T a, T b) { return {a, b}; }                                              \
  inline Pair __##name##2##name##2(T a) { return {a, a}; }                                                 \
  inline Pair make_##name##2(T a, T b) { return {a, b}; }                                                  \
  inline T __low2##name(Pair a) { return a.x; }                                                            \
  inline T __high2##name(Pair a) { return a.y; }                                                           \
  inline Pair __low2##name##2(Pair a) { return {a.x, a.x}; }                                               \
  inline Pair __high2##name##2(Pair a) { return {a.y, a.y}; }                                              \
  inline Pair __lows2##name##2(Pair a, Pair b) { return {a.x, b.x}; }                                      \
  inline Pair __highs2##name##2(Pair a, Pair b) { return {a.y, b.y}; }                                     \
  inline Pair __lowhigh2highlow(Pair a) { return {a.y, a.x}; }                                             \
  inline short __##name##_as_short(T a) { return a.bits; }                                                 \
  inline unsigned short __##name##_as_ushort(T a) { return a.bits; }                                       \
  inline T __short_as_##name(short a) { return portproof::bits_as<T>(a); }                                 \
  inline T __ushort_as_##name(unsigned short a) { return portproof::bits_as<T>(a); }
