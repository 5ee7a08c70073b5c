// CUB's block and warp reductions and scans, written for the emulator from CUB's documentation.
//
// They keep its rules: a reduction's result is the first thread's alone, and a block's TempStorage
// may be used again only after a barrier. The algorithm that is asked for makes no difference.
// They are inlined, so that a finding has the line of the kernel that called them.
#pragma once

#include <cuda/functional>

#include "collectives.h"

#define CUB_VERSION 300000

namespace cub {

enum BlockReduceAlgorithm { BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY, BLOCK_REDUCE_RAKING, BLOCK_REDUCE_WARP_REDUCTIONS };
enum BlockScanAlgorithm { BLOCK_SCAN_RAKING, BLOCK_SCAN_RAKING_MEMOIZE, BLOCK_SCAN_WARP_SCANS };

template <class K, class V> struct KeyValuePair {
  using Key = K;
  using Value = V;
  K key;
  V value;
  KeyValuePair() = default;
  KeyValuePair(const K& key, const V& value) : key(key), value(value) {}
};

// Releases before 3.0 have the first three.
using Sum = ::cuda::std::plus<>;
using Max = ::cuda::maximum<>;
using Min = ::cuda::minimum<>;
struct ArgMax {
  template <class P> P operator()(const P& a, const P& b) const {
    return b.value > a.value || (b.value == a.value && b.key < a.key) ? b : a;
  }
};
struct ArgMin {
  template <class P> P operator()(const P& a, const P& b) const {
    return b.value < a.value || (b.value == a.value && b.key < a.key) ? b : a;
  }
};

namespace emulated {

template <class T, int N> struct alignas(T) Storage {
  char bytes[N * sizeof(T)];
  T& operator[](int index) { return reinterpret_cast<T*>(bytes)[index]; }
};

template <class T> struct Scanned {
  T inclusive, exclusive, total;
  bool first;  // The first thread has no `exclusive`.
};

// The scans' many forms, for a class with `Scanned<T> scan(T, Op)`.
template <class Self, class T> class Scans {
  template <class Op> __forceinline__ Scanned<T> scan(T input, Op op) { return static_cast<Self*>(this)->scan(input, op); }

  template <class Prefix> __forceinline__ T prefix_of(T total, Prefix& prefix) { return static_cast<Self*>(this)->ask(total, prefix); }

  template <class F> using IfCallback = std::enable_if_t<std::is_invocable_v<F&, T>, int>;
  template <class Op> using IfOperator = std::enable_if_t<std::is_invocable_v<Op&, T, T>, int>;

  template <int N, class Op> static T fold(const T (&items)[N], Op op) {
    T value = items[0];
    for (int i = 1; i < N; ++i) value = op(value, items[i]);
    return value;
  }

  // Scans a thread's own items, after `before` unless it is null.
  template <int N, class Op> static void spread(T (&input)[N], T (&output)[N], const T* before, Op op, bool inclusive) {
    T running = before ? *before : portproof::undefined(input[0]);
    for (int i = 0; i < N; ++i) {
      const T next = before || i ? T(op(running, input[i])) : input[i];
      output[i] = inclusive ? next : running;
      running = next;
    }
  }

 public:
  template <class Op> __forceinline__ void InclusiveScan(T input, T& output, Op op, T& total) {
    const Scanned<T> scanned = scan(input, op);
    output = scanned.inclusive, total = scanned.total;
  }
  template <class Op> __forceinline__ void InclusiveScan(T input, T& output, Op op) { output = scan(input, op).inclusive; }
  template <class Op, class Prefix, IfCallback<Prefix> = 0> __forceinline__ void InclusiveScan(T input, T& output, Op op, Prefix& prefix) {
    const Scanned<T> scanned = scan(input, op);
    output = op(prefix_of(scanned.total, prefix), scanned.inclusive);
  }

  template <class Op, IfOperator<Op> = 0> __forceinline__ void ExclusiveScan(T input, T& output, T initial, Op op, T& total) {
    const Scanned<T> scanned = scan(input, op);
    output = scanned.first ? initial : T(op(initial, scanned.exclusive)), total = scanned.total;
  }
  template <class Op, IfOperator<Op> = 0> __forceinline__ void ExclusiveScan(T input, T& output, T initial, Op op) {
    T total = input;
    ExclusiveScan(input, output, initial, op, total);
  }
  template <class Op, IfOperator<Op> = 0> __forceinline__ void ExclusiveScan(T input, T& output, Op op, T& total) {
    const Scanned<T> scanned = scan(input, op);
    output = scanned.first ? portproof::undefined(input) : scanned.exclusive, total = scanned.total;
  }
  template <class Op, IfOperator<Op> = 0> __forceinline__ void ExclusiveScan(T input, T& output, Op op) {
    T total = input;
    ExclusiveScan(input, output, op, total);
  }
  template <class Op, class Prefix, IfOperator<Op> = 0, IfCallback<Prefix> = 0>
  __forceinline__ void ExclusiveScan(T input, T& output, Op op, Prefix& prefix) {
    const Scanned<T> scanned = scan(input, op);
    const T before = prefix_of(scanned.total, prefix);
    output = scanned.first ? before : T(op(before, scanned.exclusive));
  }

  // With several items a thread. `rest` is nothing, a total, or a prefix callback.
  template <int N, class Op> __forceinline__ void InclusiveScan(T (&input)[N], T (&output)[N], Op op, T& total) {
    const Scanned<T> scanned = scan(fold(input, op), op);
    spread(input, output, scanned.first ? nullptr : &scanned.exclusive, op, true);
    total = scanned.total;
  }
  template <int N, class Op> __forceinline__ void InclusiveScan(T (&input)[N], T (&output)[N], Op op) {
    T total = input[0];
    InclusiveScan(input, output, op, total);
  }
  template <int N, class Op, class Prefix, IfCallback<Prefix> = 0>
  __forceinline__ void InclusiveScan(T (&input)[N], T (&output)[N], Op op, Prefix& prefix) {
    T before = input[0];
    ExclusiveScan(fold(input, op), before, op, prefix);
    spread(input, output, &before, op, true);
  }
  template <int N, class Op, class... Rest, IfOperator<Op> = 0>
  __forceinline__ void ExclusiveScan(T (&input)[N], T (&output)[N], T initial, Op op, Rest&... rest) {
    T before = initial;
    ExclusiveScan(fold(input, op), before, initial, op, rest...);
    spread(input, output, &before, op, false);
  }
  template <int N, class Op, class Prefix, IfOperator<Op> = 0, IfCallback<Prefix> = 0>
  __forceinline__ void ExclusiveScan(T (&input)[N], T (&output)[N], Op op, Prefix& prefix) {
    T before = input[0];
    ExclusiveScan(fold(input, op), before, op, prefix);
    spread(input, output, &before, op, false);
  }

  template <class In, class Out, class... Rest> __forceinline__ void InclusiveSum(In&& input, Out& output, Rest&... rest) {
    InclusiveScan(input, output, Sum(), rest...);
  }
  template <class In, class Out> __forceinline__ void ExclusiveSum(In&& input, Out& output) { ExclusiveScan(input, output, T{}, Sum()); }
  template <class In, class Out> __forceinline__ void ExclusiveSum(In&& input, Out& output, T& total) {
    ExclusiveScan(input, output, T{}, Sum(), total);
  }
  template <class In, class Out, class Prefix, IfCallback<Prefix> = 0>
  __forceinline__ void ExclusiveSum(In&& input, Out& output, Prefix& prefix) {
    ExclusiveScan(input, output, Sum(), prefix);
  }
};

}  // namespace emulated

template <class T, int kLanes = 32, int = 0> class WarpReduce {
 public:
  struct TempStorage {};
  WarpReduce(TempStorage&) {}

  template <class Op> __forceinline__ T Reduce(T input, Op op, int valid = kLanes) {
    return portproof::Lanes{kLanes, min(valid, kLanes)}.reduce(input, op);
  }
  __forceinline__ T Sum(T input, int valid = kLanes) { return Reduce(input, cub::Sum(), valid); }
  __forceinline__ T Max(T input, int valid = kLanes) { return Reduce(input, cub::Max(), valid); }
  __forceinline__ T Min(T input, int valid = kLanes) { return Reduce(input, cub::Min(), valid); }
};

template <class T, int kLanes = 32, int = 0> class WarpScan : public emulated::Scans<WarpScan<T, kLanes>, T> {
  friend emulated::Scans<WarpScan, T>;
  static constexpr portproof::Lanes lanes() { return {kLanes, kLanes}; }

  template <class Op> __forceinline__ emulated::Scanned<T> scan(T input, Op op) {
    const T inclusive = lanes().inclusive_scan(input, op);
    return {inclusive, lanes().from_previous(inclusive), lanes().from(inclusive, kLanes - 1), lanes().rank() == 0};
  }

 public:
  struct TempStorage {};
  WarpScan(TempStorage&) {}

  T Broadcast(T input, unsigned source) { return lanes().from(input, source); }
};

template <class T, int kX, BlockReduceAlgorithm = BLOCK_REDUCE_WARP_REDUCTIONS, int kY = 1, int kZ = 1, int = 0>
class BlockReduce {
  static constexpr int kThreads = kX * kY * kZ, kWarps = (kThreads + 31) / 32;

 public:
  struct TempStorage : emulated::Storage<T, kWarps> {};
  BlockReduce(TempStorage& storage) : storage(storage) {}
  BlockReduce() : storage(own_storage()) {}

  template <class Op> __forceinline__ T Reduce(T input, Op op, int valid = kThreads) {
    const int rank = portproof::thread_rank(), warp = rank / warpSize;
    valid = min(valid, kThreads);
    T value = portproof::Lanes{warpSize, min(valid - warp * warpSize, warpSize)}.reduce(input, op);
    // As in CUB, the first warp's share never goes through memory.
    if (rank % warpSize == 0 && warp > 0) storage[warp] = value;
    __syncthreads();
    if (rank > 0) return value;
    for (int other = 1; other * warpSize < valid; ++other) value = op(value, storage[other]);
    return value;
  }
  template <int N, class Op> __forceinline__ T Reduce(T (&items)[N], Op op) {
    T value = items[0];
    for (int i = 1; i < N; ++i) value = op(value, items[i]);
    return Reduce(value, op);
  }
  __forceinline__ T Sum(T input, int valid = kThreads) { return Reduce(input, cub::Sum(), valid); }
  template <int N> __forceinline__ T Sum(T (&items)[N]) { return Reduce(items, cub::Sum()); }

 private:
  static TempStorage& own_storage() {
    __shared__ TempStorage storage;
    return storage;
  }
  TempStorage& storage;
};

template <class T, int kX, BlockScanAlgorithm kAlgorithm = BLOCK_SCAN_RAKING, int kY = 1, int kZ = 1, int = 0>
class BlockScan : public emulated::Scans<BlockScan<T, kX, kAlgorithm, kY, kZ>, T> {
  friend emulated::Scans<BlockScan, T>;
  static constexpr int kThreads = kX * kY * kZ, kWarps = (kThreads + 31) / 32;

 public:
  // Each warp's total, and then a callback's prefix.
  struct TempStorage : emulated::Storage<T, kWarps + 1> {};
  BlockScan(TempStorage& storage) : storage(storage) {}
  BlockScan() : storage(own_storage()) {}

 private:
  template <class Op> __forceinline__ emulated::Scanned<T> scan(T input, Op op) {
    const int rank = portproof::thread_rank(), warp = rank / warpSize;
    const portproof::Lanes lanes{warpSize, warpSize};
    const T inclusive = lanes.inclusive_scan(input, op);
    emulated::Scanned<T> scanned{inclusive, lanes.from_previous(inclusive), inclusive, rank == 0};
    if (lanes.rank() == warpSize - 1 || rank == kThreads - 1) storage[warp] = inclusive;
    __syncthreads();
    scanned.total = storage[0];
    for (int other = 1; other < kWarps; ++other) {
      if (other == warp) {
        scanned.inclusive = op(scanned.total, inclusive);
        scanned.exclusive = lanes.rank() ? T(op(scanned.total, scanned.exclusive)) : scanned.total;
      }
      scanned.total = op(scanned.total, storage[other]);
    }
    return scanned;
  }

  // The first warp runs a prefix callback, and its first lane's answer counts.
  template <class Prefix> __forceinline__ T ask(T total, Prefix& prefix) {
    if (portproof::thread_rank() < warpSize) {
      const T answer = prefix(total);
      if (portproof::thread_rank() == 0) storage[kWarps] = answer;
    }
    __syncthreads();
    return storage[kWarps];
  }

  static TempStorage& own_storage() {
    __shared__ TempStorage storage;
    return storage;
  }
  TempStorage& storage;
};

}  // namespace cub
