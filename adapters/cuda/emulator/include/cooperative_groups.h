// The common part of cooperative groups: the block, tiles of up to a warp, and a grid's ranks.
#pragma once

#include "portproof/collectives.h"

namespace cooperative_groups {

// A block, or a tile of `lanes` threads.
class thread_group {
 public:
  explicit thread_group(int lanes) : lanes(lanes) {}

  unsigned num_threads() const { return lanes ? lanes : blockDim.x * blockDim.y * blockDim.z; }
  unsigned size() const { return num_threads(); }
  unsigned thread_rank() const { return portproof::thread_rank() % num_threads(); }
  __forceinline__ void sync(int site = __builtin_LINE()) const {
    lanes ? __syncwarp(portproof::Lanes{lanes, lanes}.mask()) : __syncthreads(site);
  }

 private:
  int lanes;
};

struct thread_block : thread_group {
  thread_block() : thread_group(0) {}
  static dim3 group_index() { return blockIdx; }
  static dim3 thread_index() { return threadIdx; }
  static dim3 dim_threads() { return blockDim; }
  static dim3 group_dim() { return blockDim; }
};

inline thread_block this_thread_block() { return {}; }

template <unsigned N, class Parent = void> class thread_block_tile : public thread_group {
  static_assert(N <= 32, "the emulator lacks tiles of more than a warp");
  static_assert((N & (N - 1)) == 0, "a tile's size is a power of 2");
  template <unsigned, class> friend class thread_block_tile;
  unsigned parent_size;

 public:
  explicit thread_block_tile(unsigned parent_size) : thread_group(N), parent_size(parent_size) {}
  template <class Other> thread_block_tile(const thread_block_tile<N, Other>& other) : thread_block_tile(other.parent_size) {}

  static constexpr portproof::Lanes lanes() { return {N, N}; }
  static constexpr unsigned num_threads() { return N; }
  static constexpr unsigned size() { return N; }
  unsigned meta_group_rank() const { return portproof::thread_rank() % parent_size / N; }
  unsigned meta_group_size() const { return (parent_size + N - 1) / N; }

  template <class T> T shfl(T value, unsigned source) const { return lanes().from(value, source % N); }
  template <class T> T shfl_up(T value, unsigned by) const { return within(value, thread_rank() - by); }
  template <class T> T shfl_down(T value, unsigned by) const { return within(value, thread_rank() + by); }
  template <class T> T shfl_xor(T value, unsigned bits) const { return within(value, thread_rank() ^ bits); }
  unsigned ballot(int vote) const { return __ballot_sync(lanes().mask(), vote) >> lanes().first(); }
  int any(int vote) const { return ballot(vote) != 0; }
  int all(int vote) const { return ballot(!vote) == 0; }
  template <class T> unsigned match_any(T value) const { return __match_any_sync(lanes().mask(), value) >> lanes().first(); }

 private:
  template <class T> T within(T value, unsigned source) const { return shfl(value, source < N ? source : thread_rank()); }
};

template <unsigned N, class Parent> thread_block_tile<N, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<N, Parent>(parent.size());
}
inline thread_group tiled_partition(const thread_group&, unsigned size) { return thread_group(size); }

// It has no sync, since blocks run one after another.
struct grid_group {
  static uint64_t num_blocks() { return uint64_t(gridDim.x) * gridDim.y * gridDim.z; }
  static uint64_t block_rank() { return (uint64_t(blockIdx.z) * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x; }
  static uint64_t num_threads() { return num_blocks() * thread_block().size(); }
  static uint64_t size() { return num_threads(); }
  static uint64_t thread_rank() { return block_rank() * thread_block().size() + portproof::thread_rank(); }
  static dim3 block_index() { return blockIdx; }
  static dim3 dim_blocks() { return gridDim; }
};

inline grid_group this_grid() { return {}; }

template <class Group> __forceinline__ void sync(const Group& group, int site = __builtin_LINE()) { group.sync(site); }

#define PORTPROOF_OPERATOR(name, combined) \
  template <class T> struct name {         \
    T operator()(T a, T b) const { return combined; } \
  };
PORTPROOF_OPERATOR(plus, a + b)
PORTPROOF_OPERATOR(less, b < a ? b : a)
PORTPROOF_OPERATOR(greater, a < b ? b : a)
PORTPROOF_OPERATOR(bit_and, a & b)
PORTPROOF_OPERATOR(bit_or, a | b)
PORTPROOF_OPERATOR(bit_xor, a ^ b)

template <class Tile, class T, class Op> T reduce(const Tile& tile, T value, Op op) {
  return tile.shfl(tile.lanes().reduce(value, op), 0);
}

template <class Tile, class T, class Op = plus<T>> T inclusive_scan(const Tile& tile, T value, Op op = {}) {
  return tile.lanes().inclusive_scan(value, op);
}

template <class Tile, class T, class Op = plus<T>> T exclusive_scan(const Tile& tile, T value, Op op = {}) {
  const T before = tile.lanes().from_previous(inclusive_scan(tile, value, op));
  return tile.thread_rank() ? before : T{};
}

}  // namespace cooperative_groups
