// The arithmetic built-ins that <math.h> lacks. Fast approximations are computed precisely.
#pragma once

namespace portproof {
template <class To, class From> __forceinline__ To bits_as(From from) { return __builtin_bit_cast(To, from); }

inline int saturated(float x) { return x != x ? 0 : x >= 0x1p31f ? INT32_MAX : x <= -0x1p31f ? INT32_MIN : int(x); }
}  // namespace portproof

// As fmin and fmax do, these prefer a number to a NaN.
template <class A, class B> __forceinline__ auto min(A a, B b) -> decltype(a + b) {
  const decltype(a + b) x = a, y = b;
  return y < x || x != x ? y : x;
}
template <class A, class B> __forceinline__ auto max(A a, B b) -> decltype(a + b) {
  const decltype(a + b) x = a, y = b;
  return y > x || x != x ? y : x;
}

inline int __float_as_int(float x) { return portproof::bits_as<int>(x); }
inline unsigned __float_as_uint(float x) { return portproof::bits_as<unsigned>(x); }
inline float __int_as_float(int x) { return portproof::bits_as<float>(x); }
inline float __uint_as_float(unsigned x) { return portproof::bits_as<float>(x); }
inline long long __double_as_longlong(double x) { return portproof::bits_as<long long>(x); }
inline double __longlong_as_double(long long x) { return portproof::bits_as<double>(x); }

inline int __float2int_rn(float x) { return portproof::saturated(rintf(x)); }
inline int __float2int_rz(float x) { return portproof::saturated(x); }
inline int __float2int_rd(float x) { return portproof::saturated(floorf(x)); }
inline int __float2int_ru(float x) { return portproof::saturated(ceilf(x)); }
inline float __int2float_rn(int x) { return float(x); }
inline float __double2float_rn(double x) { return float(x); }

inline int __popc(unsigned x) { return __builtin_popcount(x); }
inline int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
inline int __ffs(int x) { return __builtin_ffs(x); }
inline int __ffsll(long long x) { return __builtin_ffsll(x); }
inline int __clz(int x) { return x ? __builtin_clz(x) : 32; }
inline int __clzll(long long x) { return x ? __builtin_clzll(x) : 64; }
inline unsigned __umulhi(unsigned a, unsigned b) { return uint64_t(a) * b >> 32; }
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned picks) {
  const uint64_t bytes = uint64_t(high) << 32 | low;
  unsigned picked = 0;
  for (int i = 0; i < 4; ++i) picked |= (bytes >> 8 * (picks >> 4 * i & 7) & 0xFF) << 8 * i;
  return picked;
}
inline unsigned __brev(unsigned x) {
  unsigned reversed = 0;
  for (int i = 0; i < 32; ++i) reversed |= (x >> i & 1) << (31 - i);
  return reversed;
}

inline float __fadd_rn(float a, float b) { return a + b; }
inline float __fsub_rn(float a, float b) { return a - b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline float __fdiv_rn(float a, float b) { return a / b; }
inline float __fdividef(float a, float b) { return a / b; }
inline float __fmaf_rn(float a, float b, float c) { return fmaf(a, b, c); }
inline float __frcp_rn(float x) { return 1 / x; }
inline float __saturatef(float x) { return min(max(x, 0.f), 1.f); }
inline float rsqrtf(float x) { return float(1 / sqrt(double(x))); }

// glibc declares these names for its own use.
#define __expf(x) expf(x)
#define __logf(x) logf(x)
#define __log2f(x) log2f(x)
#define __powf(x, y) powf(x, y)
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)
