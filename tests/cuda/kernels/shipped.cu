// Device code as engines write it, which NVRTC takes too: templates, structs, CUB and groups.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>
#include <cuda/functional>

#include "shipped/params.cuh"

namespace cg = cooperative_groups;

namespace engine {

template <class T, int kThreads>
__global__ void __launch_bounds__(kThreads) walk(T* out, T step) {
  out[threadIdx.x] = threadIdx.x * step + OFFSET;
}

__global__ void describe(int before, Params params, int after) {
  const double values[] = {double(before),     double(params.flag),  double(params.in[params.range.first]),
                           double(params.range.count), params.weights[0], params.weights[2],
                           double(int(params.mode)),   double(!params.optional), double(after)};
  params.out[threadIdx.x] = values[threadIdx.x];
}

struct Running {
  int total;
  __device__ int operator()(int aggregate) { return (total += aggregate) - aggregate; }
};

// A row of 16 results for each of kThreads threads. `in` has two items a thread.
template <int kThreads>
__global__ void blocks(const int* in, int* out) {
  using Pair = cub::KeyValuePair<int, double>;
  using Reduce = cub::BlockReduce<int, kThreads>;
  using Best = cub::BlockReduce<Pair, kThreads>;
  using Scan = cub::BlockScan<int, kThreads>;
  __shared__ union {
    typename Reduce::TempStorage reduce;
    typename Best::TempStorage best;
    typename Scan::TempStorage scan;
  } storage;
  const int mine = in[threadIdx.x];
  int items[2] = {in[2 * threadIdx.x], in[2 * threadIdx.x + 1]}, scanned[2];
  int* row = out + 16 * threadIdx.x;
  Running running{1000};

  row[0] = Reduce(storage.reduce).Sum(mine);
  __syncthreads();
  row[1] = Reduce(storage.reduce).Reduce(mine, cuda::maximum<>{}, 37);
  __syncthreads();
  row[2] = Reduce(storage.reduce).Sum(items);
  __syncthreads();
  row[3] = Best(storage.best).Reduce(Pair(threadIdx.x, mine), cub::ArgMax()).key;
  __syncthreads();
  Scan(storage.scan).InclusiveSum(mine, row[4]);
  __syncthreads();
  Scan(storage.scan).ExclusiveSum(mine, row[5], row[6]);
  __syncthreads();
  Scan(storage.scan).ExclusiveScan(mine, row[7], 3, cuda::maximum<>{});
  __syncthreads();
  Scan(storage.scan).InclusiveScan(mine, row[8], cuda::minimum<>{});
  __syncthreads();
  Scan(storage.scan).ExclusiveSum(mine, row[9], running);
  __syncthreads();
  Scan(storage.scan).InclusiveSum(mine, row[10], running);
  __syncthreads();
  Scan(storage.scan).ExclusiveSum(items, scanned, row[11]);
  row[12] = scanned[0], row[13] = scanned[1];
  __syncthreads();
  Scan(storage.scan).InclusiveSum(items, items);
  row[14] = items[0], row[15] = items[1];
}

__device__ int rank_in(cg::thread_group group) { return group.sync(), group.thread_rank(); }

// The same for groups of 8 lanes, in blocks of 64 threads.
__global__ void tiles(const int* in, int* out) {
  using Reduce = cub::WarpReduce<int, 8>;
  using Scan = cub::WarpScan<int, 8>;
  __shared__ Reduce::TempStorage reduce[8];
  __shared__ Scan::TempStorage scan[8];
  const cg::thread_block block = cg::this_thread_block();
  const cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
  const int rank = cg::this_grid().thread_rank(), mine = in[rank], group = tile.meta_group_rank();
  int* row = out + 16 * rank;

  row[0] = Reduce(reduce[group]).Sum(mine);
  cg::sync(tile);
  row[1] = Reduce(reduce[group]).Reduce(mine, cuda::minimum<>{}, 3);
  Scan(scan[group]).ExclusiveSum(mine, row[2], row[3]);
  row[4] = cg::reduce(tile, mine, cg::greater<int>());
  row[5] = cg::inclusive_scan(tile, mine);
  row[6] = cg::exclusive_scan(tile, mine, cg::plus<int>());
  row[7] = tile.shfl(mine, 2);
  row[8] = tile.shfl_up(mine, 3);
  row[9] = tile.shfl_down(mine, 3);
  row[10] = tile.shfl_xor(mine, 5);
  row[11] = tile.ballot(mine > 0);
  row[12] = tile.any(mine > 40) + 2 * tile.all(mine > -40);
  row[13] = group * 100 + tile.meta_group_size();
  row[14] = rank_in(block) * 100 + rank_in(cg::tiled_partition(block, 4));
  row[15] = block.group_index().x * 100 + block.size();
}

__global__ void reduces_twice(const int* in, int* out) {
  __shared__ cub::BlockReduce<int, 64>::TempStorage storage;
  for (int i = 0; i < 2; ++i) {
    const int sum = cub::BlockReduce<int, 64>(storage).Sum(in[64 * i + threadIdx.x]);
    if (threadIdx.x == 0) out[i] = sum;
  }
}

}  // namespace engine

extern "C" __global__ void count_of(engine::Range range, long long* out) { *out = range.count + range.first; }
