// Each `which` reaches one thing that the emulator lacks, and names it at the end of its line.

#include <cooperative_groups.h>
#include <cublas_v2.h>
#include <cuda_fp4.h>
#include <cuda_fp8.h>
#include <mma.h>
#include <thrust/sort.h>

#include <cub/block/block_load.cuh>
#include <cub/cub.cuh>
#include <cuda/barrier>

namespace cg = cooperative_groups;
using namespace nvcuda;

template <int N> __device__ void sort() { cub::BlockRadixSort<int, N, 1> sorter; }  // 1 cub::BlockRadixSort
__device__ float sample(cudaTextureObject_t texture) { return tex1Dfetch<float>(texture, 0); }  // 2 tex1Dfetch
__device__ float first(const __nv_fp4_e2m1*) { return float(__nv_fp8_e4m3()); }  // 3 conversions from __nv_fp8_e4m3
__global__ void child() {}

extern "C" __global__ void device(int which, int* out) {
  *out = 1;
  if (which == 1) sort<32>();
  if (which == 2) sample(0);
  if (which == 3) first(nullptr);
  if (which == 4) asm volatile("trap;");  // 4 inline PTX `trap`
  else if (which == 5) *out = __activemask();  // 5 __activemask
  else *out += 1;
  switch (which) {
    case 6:
      atomicAdd_system(out, 1);  // 6 atomicAdd_system
      break;
    case 7: {
      wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums;  // 7 wmma::fragment
      wmma::fill_fragment(sums, 0.f);
      break;
    }
    case 0: *out += 2; break;
    default: *out = -1;
  }
  for (int i = 0; i < (which == 8); ++i) child<<<1, 1>>>();  // 8 launches from a kernel
  if (which == 9) *out = *new int;  // 9 allocation in a kernel
  if (which == 10) cg::this_grid().sync();  // 10 cooperative_groups::grid_group::sync
  if (which == 11) cg::coalesced_threads();  // 11 cg::coalesced_threads
  if (which == 12) cg::tiled_partition<64>(cg::this_thread_block());  // 12 tiles of more than a warp
  if (which == 13) asm("mov.u32 %0, %%smid;" : "=r"(*out));  // 13 inline PTX `mov.u32 %0, %%smid`
  if (which == 14) {
    cub::WarpScan<int>::TempStorage storage;
    cub::WarpScan<int>(storage).Scan();  // 14 cub::WarpScan::Scan
  }
  *out += 4;
  if (which < 15) return;
  const float sine = sinpif(1.f);  // 15 sinpif
  *out = sine;
}

extern "C" __global__ void __cluster_dims__(2, 1, 1) clustered() {}

struct Logger {
  virtual void log();
};
int elsewhere(int);
extern "C" int in_c();
constexpr cublasOperation_t kTransposed = CUBLAS_OP_T;

int host(int which, int* out) {
  static Logger logger, *chosen = &logger;
  if (which == 16) thrust::sort(out, out + 1);  // 16 thrust::sort
  if (which == 17) cudaStreamCreate(nullptr);  // 17 cudaStreamCreate
  if (which == 18) return kTransposed == 1;  // 18 CUBLAS_OP_T
  if (which == 19) {
    static int kept = elsewhere(1);  // 19 elsewhere(int)
  }
  if (which == 20) return in_c();  // 20 in_c
  if (which == 21) chosen->log();  // 21 vtable for Logger
  return 7;
}
