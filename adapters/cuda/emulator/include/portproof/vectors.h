// Vector types, with the alignment that they need on a GPU, and the loads and stores with hints.
#pragma once

#define PORTPROOF_VECTORS(name, T)                                                 \
  struct name##1 { T x; };                                                         \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                               \
  struct name##3 { T x, y, z; };                                                   \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };    \
  inline name##1 make_##name##1(T x) { return {x}; }                               \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                       \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }               \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

PORTPROOF_VECTORS(char, signed char)
PORTPROOF_VECTORS(uchar, unsigned char)
PORTPROOF_VECTORS(short, short)
PORTPROOF_VECTORS(ushort, unsigned short)
PORTPROOF_VECTORS(int, int)
PORTPROOF_VECTORS(uint, unsigned)
PORTPROOF_VECTORS(long, long)
PORTPROOF_VECTORS(ulong, unsigned long)
PORTPROOF_VECTORS(longlong, long long)
PORTPROOF_VECTORS(ulonglong, unsigned long long)
PORTPROOF_VECTORS(float, float)
PORTPROOF_VECTORS(double, double)

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
  constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
};

namespace portproof {
// Keeps an argument out of template deduction, so that it converts as it would for an overload.
template <class T> struct Same { using Type = T; };
template <class T> using Like = typename Same<T>::Type;
}  // namespace portproof

#define PORTPROOF_LOAD(name) template <class T> __forceinline__ T name(const T* at) { return *at; }
#define PORTPROOF_STORE(name) template <class T> __forceinline__ void name(T* at, portproof::Like<T> v) { *at = v; }
PORTPROOF_LOAD(__ldg) PORTPROOF_LOAD(__ldca) PORTPROOF_LOAD(__ldcg)
PORTPROOF_LOAD(__ldcs) PORTPROOF_LOAD(__ldlu) PORTPROOF_LOAD(__ldcv)
PORTPROOF_STORE(__stwb) PORTPROOF_STORE(__stcg) PORTPROOF_STORE(__stcs) PORTPROOF_STORE(__stwt)
