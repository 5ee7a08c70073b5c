// PTX's operations on bits, as its manual defines them. ptx.py turns `asm` statements into calls of
// these. T is the instruction's type, and a register is held as its bits.
#pragma once

namespace portproof::ptx {

using Bits = uint64_t;
template <class T> constexpr unsigned kWidth = 8 * sizeof(T);

template <class T> __forceinline__ Bits read(T value) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) return Bits(value);
  else return widened(value);
}
template <class T> __forceinline__ void write(T& to, Bits bits) {
  std::remove_cv_t<T> value;
  __builtin_memcpy(&value, &bits, sizeof value);
  to = value;
}

inline Bits low_bits(unsigned count) { return count < 64 ? (Bits(1) << count) - 1 : ~Bits(0); }

template <class T> Bits mov_(T a) { return a; }
template <class T> Bits not_(T a) { return ~a; }
template <class T> Bits and_(T a, T b) { return a & b; }
template <class T> Bits or_(T a, T b) { return a | b; }
template <class T> Bits xor_(T a, T b) { return a ^ b; }
template <class T> Bits shl_(T a, unsigned by) { return by < kWidth<T> ? Bits(a) << by : 0; }
template <class T> Bits shr_(T a, unsigned by) { return by < kWidth<T> ? a >> by : a < 0 ? -1 : 0; }
template <class T> Bits popc_(T a) { return __popcll(a); }
template <class T> Bits clz_(T a) { return __clzll(a) - (64 - kWidth<T>); }
template <class T> Bits brev_(T a) { return (Bits(__brev(a)) << 32 | __brev(Bits(a) >> 32)) >> (64 - kWidth<T>); }

// The highest bit that is no sign bit, or all ones.
template <class T> Bits bfind_(T a) { return 63 - __clzll(a < 0 ? ~a : a); }
template <class T> Bits bfind_shiftamt_(T a) { return int(bfind_(a)) < 0 ? ~Bits(0) : kWidth<T> - 1 - bfind_(a); }

template <class T> Bits bfe_(T a, uint8_t start, uint8_t length) {
  if (!length) return 0;
  const Bits field = shr_(a, start) & low_bits(length);
  const bool negative = std::is_signed_v<T> && shr_(a, start + length - 1) & 1;
  return negative ? field | ~low_bits(length) : field;
}

template <class T> Bits bfi_(T field, T into, uint8_t start, uint8_t length) {
  const Bits mask = shl_(low_bits(length), start);
  return (into & ~mask) | (shl_(field, start) & mask);
}

template <class T> Bits lop3_(T a, T b, T c, uint8_t table) {
  T result = 0;
  for (int row = 0; row < 8; ++row) {
    if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  }
  return result;
}

// Unlike __byte_perm, the top bit of a selector fills the byte with its sign.
template <class T> Bits prmt_(T low, T high, T picks) {
  T result = __byte_perm(low, high, picks);
  for (int i = 0; i < 4; ++i) {
    if (picks >> 4 * i & 8) result = bfi_<T>(result >> 8 * i & 0x80 ? 0xFF : 0, result, 8 * i, 8);
  }
  return result;
}

template <class T> Bits shf_l_clamp_(T low, T high, T by) { return (Bits(high) << 32 | low) << min(by, 32u) >> 32; }
template <class T> Bits shf_r_clamp_(T low, T high, T by) { return (Bits(high) << 32 | low) >> min(by, 32u); }
template <class T> Bits shf_l_wrap_(T low, T high, T by) { return shf_l_clamp_(low, high, by % 32); }
template <class T> Bits shf_r_wrap_(T low, T high, T by) { return shf_r_clamp_(low, high, by % 32); }

// The special registers.
inline Bits laneid() { return portproof_lane(); }
inline Bits lanemask_eq() { return Bits(1) << laneid(); }
inline Bits lanemask_lt() { return lanemask_eq() - 1; }
inline Bits lanemask_le() { return 2 * lanemask_eq() - 1; }
inline Bits lanemask_gt() { return ~lanemask_le(); }
inline Bits lanemask_ge() { return ~lanemask_lt(); }

}  // namespace portproof::ptx

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned by) { return portproof::ptx::shf_l_wrap_(low, high, by); }
inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned by) { return portproof::ptx::shf_r_wrap_(low, high, by); }
inline unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned by) { return portproof::ptx::shf_l_clamp_(low, high, by); }
inline unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned by) { return portproof::ptx::shf_r_clamp_(low, high, by); }
inline unsigned long long __brevll(unsigned long long x) { return portproof::ptx::brev_(x); }
