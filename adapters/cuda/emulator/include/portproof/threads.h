// Thread indices, barriers, warp primitives and atomics, on top of runtime/runtime.cpp.
#pragma once

#pragma GCC visibility push(hidden)
extern "C" {
extern const uint3 threadIdx, blockIdx, blockDim, gridDim;

void portproof_bounds(int most_threads);
int portproof_lane();
// Returns how many threads voted yes.
int portproof_barrier(int site, int vote, int* arrivals);
// Offers a value, and returns the lanes that took part. The next two read what they offered.
unsigned portproof_warp_sync(unsigned mask, uint64_t value);
uint64_t portproof_lane_value(int lane);
unsigned portproof_lanes_with(uint64_t value);
void portproof_atomic_load(const void* address, void* value, size_t bytes);
void portproof_atomic_store(void* address, const void* value, size_t bytes);
void portproof_fence();
[[noreturn]] void portproof_trap();
}
#pragma GCC visibility pop

constexpr int warpSize = 32;

__forceinline__ void __syncthreads(int site = __builtin_LINE()) { portproof_barrier(site, 0, nullptr); }
__forceinline__ int __syncthreads_count(int vote, int site = __builtin_LINE()) {
  return portproof_barrier(site, vote, nullptr);
}
__forceinline__ int __syncthreads_or(int vote, int site = __builtin_LINE()) {
  return portproof_barrier(site, vote, nullptr) > 0;
}
__forceinline__ int __syncthreads_and(int vote, int site = __builtin_LINE()) {
  int arrivals;
  const int votes = portproof_barrier(site, vote, &arrivals);
  return votes == arrivals;
}

__forceinline__ void __threadfence() { portproof_fence(); }
__forceinline__ void __threadfence_block() { portproof_fence(); }
__forceinline__ void __threadfence_system() { portproof_fence(); }
__forceinline__ void __trap() { portproof_trap(); }

namespace portproof {

// source.py puts this at the start of a kernel, with the arguments of its __launch_bounds__.
__forceinline__ void bounds(int threads, int blocks = 0, int cluster = 0) { portproof_bounds(threads); }

template <class T> __forceinline__ uint64_t widened(T value) {
  static_assert(sizeof(T) <= 8, "a warp exchanges at most 8 bytes a lane");
  uint64_t word = 0;
  __builtin_memcpy(&word, &value, sizeof value);
  return word;
}

template <class T> __forceinline__ T shuffle(unsigned mask, T value, int lane) {
  portproof_warp_sync(mask, widened(value));
  const uint64_t word = portproof_lane_value(lane);
  __builtin_memcpy(static_cast<void*>(&value), &word, sizeof value);
  return value;
}

template <class T, class Combine> __forceinline__ T reduce(unsigned mask, T value, Combine combine) {
  const unsigned others = portproof_warp_sync(mask, widened(value)) & ~(1u << portproof_lane());
  for (int lane = 0; lane < warpSize; ++lane) {
    if (others >> lane & 1) value = combine(value, T(portproof_lane_value(lane)));
  }
  return value;
}

}  // namespace portproof

__forceinline__ void __syncwarp(unsigned mask = ~0u) { portproof_warp_sync(mask, 0); }

__forceinline__ unsigned __ballot_sync(unsigned mask, int vote) {
  portproof_warp_sync(mask, vote != 0);
  return portproof_lanes_with(1);
}
__forceinline__ int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
__forceinline__ int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }

template <class T> __forceinline__ unsigned __match_any_sync(unsigned mask, T value) {
  portproof_warp_sync(mask, portproof::widened(value));
  return portproof_lanes_with(portproof::widened(value));
}

template <class T> __forceinline__ T __shfl_sync(unsigned mask, T value, int lane, int width = warpSize) {
  return portproof::shuffle(mask, value, (portproof_lane() & -width) | (lane & (width - 1)));
}
template <class T> __forceinline__ T __shfl_up_sync(unsigned mask, T value, unsigned by, int width = warpSize) {
  const int lane = portproof_lane(), from = lane - int(by % warpSize);
  return portproof::shuffle(mask, value, from >= (lane & -width) ? from : lane);
}
template <class T> __forceinline__ T __shfl_down_sync(unsigned mask, T value, unsigned by, int width = warpSize) {
  const int lane = portproof_lane(), from = lane + int(by % warpSize);
  return portproof::shuffle(mask, value, from <= (lane | (width - 1)) ? from : lane);
}
template <class T> __forceinline__ T __shfl_xor_sync(unsigned mask, T value, int bits, int width = warpSize) {
  const int lane = portproof_lane(), from = lane ^ (bits & (warpSize - 1));
  return portproof::shuffle(mask, value, from <= (lane | (width - 1)) ? from : lane);
}

#define PORTPROOF_REDUCE(name, combined)                                   \
  template <class T> __forceinline__ T name(unsigned mask, T value) {      \
    return portproof::reduce(mask, value, [](T a, T b) { return combined; }); \
  }
PORTPROOF_REDUCE(__reduce_add_sync, a + b)
PORTPROOF_REDUCE(__reduce_min_sync, min(a, b))
PORTPROOF_REDUCE(__reduce_max_sync, max(a, b))
PORTPROOF_REDUCE(__reduce_and_sync, a & b)
PORTPROOF_REDUCE(__reduce_or_sync, a | b)
PORTPROOF_REDUCE(__reduce_xor_sync, a ^ b)

#define PORTPROOF_ATOMIC(name, updated, ...)                                                   \
  template <class T> __forceinline__ T name(T* address, ##__VA_ARGS__, portproof::Like<T> value) { \
    T old;                                                                                     \
    portproof_atomic_load(address, &old, sizeof old);                                          \
    const T next = updated;                                                                    \
    portproof_atomic_store(address, &next, sizeof next);                                       \
    return old;                                                                                \
  }
PORTPROOF_ATOMIC(atomicAdd, old + value)
PORTPROOF_ATOMIC(atomicSub, old - value)
PORTPROOF_ATOMIC(atomicMin, min(old, value))
PORTPROOF_ATOMIC(atomicMax, max(old, value))
PORTPROOF_ATOMIC(atomicAnd, old & value)
PORTPROOF_ATOMIC(atomicOr, old | value)
PORTPROOF_ATOMIC(atomicXor, old ^ value)
PORTPROOF_ATOMIC(atomicExch, value)
PORTPROOF_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
PORTPROOF_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)
PORTPROOF_ATOMIC(atomicCAS, old == expected ? value : old, portproof::Like<T> expected)
