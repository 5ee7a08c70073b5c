// Reductions and scans over a few lanes of a warp, for CUB and cooperative groups.
#pragma once

namespace portproof {

// The calling thread's group of `size` neighbouring lanes, of which the first `valid` have a value.
struct Lanes {
  int size, valid;

  int rank() const { return portproof_lane() % size; }
  int first() const { return portproof_lane() - rank(); }
  unsigned mask() const { return ~0u >> (warpSize - size) << first(); }

  // The value of the lane of that rank. T may be of any size.
  template <class T> T from(T value, int source) const {
    uint64_t words[(sizeof(T) + 7) / 8] = {};
    __builtin_memcpy(words, &value, sizeof value);
    for (uint64_t& word : words) word = shuffle(mask(), word, first() + source);
    __builtin_memcpy(static_cast<void*>(&value), words, sizeof value);
    return value;
  }

  // Only rank 0 gets the whole. The others get parts of it, as they do on a GPU.
  template <class T, class Op> T reduce(T value, Op op) const {
    for (int distance = 1; distance < size; distance *= 2) {
      const bool has_partner = rank() + distance < valid;
      const T other = from(value, has_partner ? rank() + distance : rank());
      if (has_partner) value = op(value, other);
    }
    return value;
  }

  template <class T, class Op> T inclusive_scan(T value, Op op) const {
    for (int distance = 1; distance < size; distance *= 2) {
      const bool has_partner = rank() >= distance;
      const T other = from(value, has_partner ? rank() - distance : rank());
      if (has_partner) value = op(other, value);
    }
    return value;
  }

  // Rank 0 gets its own value back.
  template <class T> T from_previous(T value) const { return from(value, max(rank() - 1, 0)); }
};

inline int thread_rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }

// What stands in a result that CUB leaves undefined, so that a use of it shows.
template <class T> T undefined(T value) {
  __builtin_memset(static_cast<void*>(&value), 0xA5, sizeof value);
  return value;
}

}  // namespace portproof
