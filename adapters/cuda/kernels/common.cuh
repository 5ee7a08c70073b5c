// What the kernels share. Offsets are 64-bit throughout, and blocks are whole warps.
#pragma once

using i64 = long long;
using u64 = unsigned long long;

constexpr int kWarp = 32;
constexpr unsigned kAllLanes = 0xffffffffu;

// N elements that move in one load or store.
template <class T, int N>
struct alignas(sizeof(T) * N) Pack {
  T items[N];
};

template <class T>
constexpr int kPerVector = sizeof(uint4) / sizeof(T);

__device__ __forceinline__ bool aligned_to(const void* address, int bytes) {
  return reinterpret_cast<u64>(address) % bytes == 0;
}

// A load through the read-only cache, 128 bits wide when the pack is.
template <int N, class T>
__device__ __forceinline__ Pack<T, N> load_pack(const T* from) {
  if constexpr (N == 1) {
    return {*from};
  } else {
    const uint4 bits = __ldg(reinterpret_cast<const uint4*>(from));
    Pack<T, N> pack;
    memcpy(&pack, &bits, sizeof pack);
    return pack;
  }
}

// A streaming store, which leaves L2 to data that will be read again.
template <int N, class T>
__device__ __forceinline__ void store_pack(T* to, Pack<T, N> pack) {
  if constexpr (N == 1) {
    *to = pack.items[0];
  } else {
    uint4 bits;
    memcpy(&bits, &pack, sizeof bits);
    __stcs(reinterpret_cast<uint4*>(to), bits);
  }
}

__device__ __forceinline__ int lane_id() { return threadIdx.x % kWarp; }
__device__ __forceinline__ int warp_id() { return threadIdx.x / kWarp; }
__device__ __forceinline__ int warps_per_block() { return blockDim.x / kWarp; }

__device__ __forceinline__ i64 grid_thread() { return i64(blockIdx.x) * blockDim.x + threadIdx.x; }

template <class T>
__device__ __forceinline__ T ceil_div(T count, T by) {
  return (count + by - 1) / by;
}

// Tells the host that the input is bad. The host reads the flag once the stream has drained.
__device__ __forceinline__ void refuse(int* flag) { atomicOr(flag, 1); }
