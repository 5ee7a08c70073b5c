// Correct uses of CUDA, which the emulator must neither blame nor get wrong.

#include <cuda.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>
#include <device_launch_parameters.h>
#include <math_constants.h>

#include <cfloat>
#include <cmath>
#include <cstdint>

__constant__ int kPrimes[4] = {2, 3, 5, 7};
__shared__ __nv_bfloat162 staged_at_file_scope[4];

template <class T, int N>
__device__ T block_sum(T value) {
  __shared__ alignas(4 * sizeof(T)) T sums[N];
  sums[threadIdx.x] = value;
  for (int half = N / 2; half > 0; half /= 2) {
    if (half < 32) {
      __syncwarp();
    } else {
      __syncthreads();
    }
    if (threadIdx.x < half) sums[threadIdx.x] += sums[threadIdx.x + half];
  }
  __syncthreads();
  return sums[0];
}

template <class T>
__global__ void never_launched(T*) {}

extern "C" {

// The last block to finish adds up what all have found.
__global__ void sum_in_one_launch(const int* in, int* partial, unsigned* finished, int* total) {
  const int sum = block_sum<int, 128>(in[blockIdx.x * 128 + threadIdx.x]);
  if (threadIdx.x > 0) return;
  partial[blockIdx.x] = sum;
  __threadfence();
  if (atomicInc(finished, gridDim.x) != gridDim.x - 1) return;
  *total = 0;
  for (int block = 0; block < gridDim.x; ++block) *total += partial[block];
}

__global__ void reverse(const int* in, int* out) {
  extern __shared__ __align__(16) unsigned char bytes[];
  int* items = reinterpret_cast<int*>(bytes);
  items[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = items[blockDim.x - 1 - threadIdx.x];
}

__global__ void agree_on_a_flag(int* out) {
  static __shared__ bool seen;
  if (threadIdx.x >= 40) return;
  seen = true;
  __syncthreads();
  out[blockIdx.x] = seen * kPrimes[blockIdx.x];
}

__global__ void wait_for_a_later_warp(int* out) {
  __shared__ int ready;
  if (threadIdx.x == 0) ready = 0;
  __syncthreads();
  if (threadIdx.x == 32) atomicExch(&ready, 7);
  if (threadIdx.x == 0) {
    while (atomicCAS(&ready, 7, 8) != 7) {
    }
    *out = atomicAdd(&ready, 0);
  }
}

__global__ void exchange(long long* out) {
  const int lane = threadIdx.x;
  long long* mine = out + lane * 12;
  mine[0] = __shfl_sync(~0u, lane, 3, 8);
  mine[1] = __shfl_up_sync(~0u, lane, 2, 16);
  mine[2] = __shfl_down_sync(~0u, (long long)lane << 40, 3);
  mine[3] = __shfl_xor_sync(~0u, double(lane), 5);
  mine[4] = __ballot_sync(~0u, lane % 3 == 0);
  mine[5] = __all_sync(~0u, lane < 31) + 2 * __any_sync(~0u, lane == 31);
  mine[6] = __match_any_sync(~0u, lane / 8);
  mine[7] = __reduce_add_sync(lane < 16 ? 0xffffu : 0xffff0000u, lane);
  mine[8] = __reduce_min_sync(~0u, 4 - lane);
  mine[9] = __syncthreads_count(lane < 5);
  mine[10] = __syncthreads_and(lane < 31);
  mine[11] = __syncthreads_or(lane == 31);
}

__global__ void number_threads(int* out) {
  const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const int thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  out[block * blockDim.x * blockDim.y * blockDim.z + thread] = __shfl_sync(~0u, thread, 0);
}

__global__ void narrow(const float* in, __half* halves, __nv_bfloat16* bfloats) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  halves[i] = __float2half(in[i]);
  bfloats[i] = __float2bfloat16_rn(in[i]);
}

__global__ void widen(const __half* halves, const __nv_bfloat16* bfloats, float2* out) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = make_float2(__half2float(halves[i]), __bfloat162float(bfloats[i]));
}

__global__ void add_pairs(const __nv_bfloat162* a, const __nv_bfloat162* b, __nv_bfloat162* out) {
  __shared__ __nv_bfloat162 staged[4];
  staged[threadIdx.x] = a[threadIdx.x];
  staged_at_file_scope[threadIdx.x] = staged[threadIdx.x];
  __nv_bfloat162 sum = staged_at_file_scope[threadIdx.x];
  sum += b[threadIdx.x];
  out[threadIdx.x] = __hadd2(sum, b[threadIdx.x]);
}

__global__ void echo(double* out, bool flag, int8_t tiny, uint16_t small, int plain, int64_t wide, float single,
                     double twice, const int* nothing) {
  const double values[] = {double(flag), double(tiny), double(small), double(plain),
                           double(wide), single,       twice,         double(nothing == nullptr)};
  out[threadIdx.x] = values[threadIdx.x];
}

__global__ void __launch_bounds__((32 + 32) * 2, 1) fill(unsigned char* out, int first) { out[first + int(threadIdx.x)] = 1; }

}  // extern "C"

namespace outer::inner {

constexpr int kThreads = 1;

extern "C" void __global__ __launch_bounds__(kThreads) arithmetic(double* out, int three) {
  const half2 pair = __hfma2(__half2half2(half(three)), __floats2half2_rn(0.5f, 2.f), __float2half2_rn(1.f));
  const double values[] = {__half2float(__low2half(pair)),
                           __high2float(pair),
                           double(__hgt(pair.y, pair.x)),
                           double(__byte_perm(0x44332211, 0x88776655, 0x7040 + three)),
                           double(__brev(three)),
                           double(__clz(three) + 100 * __ffs(three << 4) + 10000 * __popc(three)),
                           double(__umulhi(three << 30, 8)),
                           double(__float2int_rn(three - 0.5f)),
                           double(__float2int_rz(FLT_MAX)),
                           min(NAN, float(three)),
                           max(-CUDART_INF_F, rsqrtf(three + 1.f)),
                           '}'};
  for (double value : values) *out++ = value;
}

}  // namespace outer::inner

// No idiom, but a race: one thread stores twice to what all of them read.
extern "C" __global__ void store_again(int writer, int first, int second, int* out) {
  __shared__ volatile int value;
  if (threadIdx.x == 1) value = 7;
  __syncthreads();
  if (threadIdx.x == writer) value = first, value = second;
  out[threadIdx.x] = value;
}
