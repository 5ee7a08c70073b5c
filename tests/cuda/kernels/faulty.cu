// One fault a kernel. Each is launched with 2 blocks of 64 threads, and arrays of 128 ints.

#define KERNEL(name) extern "C" __global__ void name(const int* in, int* out)
#define ME (blockIdx.x * 64 + threadIdx.x)

KERNEL(reads_past_the_end) { out[ME] = in[ME + 1]; }
KERNEL(reads_before_the_start) { out[ME] = in[int(ME) - 1]; }
KERNEL(writes_far_away) { out[ME + (1LL << 40)] = 0; }
KERNEL(writes_an_input) { const_cast<int*>(in)[ME] = 0; }
KERNEL(reads_its_output) { out[ME] += in[ME]; }
KERNEL(misaligns_a_vector) { out[ME] = reinterpret_cast<const int4*>(in + 1)->x; }
KERNEL(misaligns_a_whole_vector) { *reinterpret_cast<int4*>(out) = __ldg(reinterpret_cast<const int4*>(in + 2)); }
KERNEL(divides_by_zero) { out[ME] = 1 / in[0]; }
KERNEL(asserts) { assert(in[ME] < 100); }
KERNEL(traps) { __trap(); }
KERNEL(races_between_blocks) { out[threadIdx.x] = ME; }
KERNEL(copies_too_much) { memcpy(out, in, 513); }

KERNEL(overruns_a_local_array) {
  int mine[4] = {};
  mine[in[ME]] = 1;
  out[ME] = mine[0];
}

struct Tail {
  int head, last[4];
};
__device__ int nth(const Tail& tail, int index) { return tail.last[index]; }

KERNEL(overruns_the_last_array_of_a_struct) {
  Tail tails[2] = {};
  out[ME] = nth(tails[0], in[ME]);
}

KERNEL(overruns_shared_memory) {
  __shared__ int tile[63];
  int* through_a_pointer = tile;
  through_a_pointer[threadIdx.x] = 0;
}

KERNEL(overruns_dynamic_shared_memory) {
  extern __shared__ int sized_at_launch[];
  sized_at_launch[threadIdx.x + 1] = 0;
}

KERNEL(never_clears_shared_memory) {
  __shared__ int total;
  atomicAdd(&total, in[ME]);
}

KERNEL(trusts_the_last_blocks_shared_memory) {
  __shared__ int kept;
  if (ME == 0) kept = 1;
  __syncthreads();
  out[ME] = kept;
}

// In the order that the emulator runs threads, this and the next two give the right answer.
KERNEL(lacks_a_barrier_after_a_write) {
  __shared__ int first;
  if (threadIdx.x == 0) first = in[ME];
  out[ME] = first;
}

KERNEL(lacks_a_barrier_after_a_read) {
  __shared__ int value;
  if (threadIdx.x == 0) value = 1;
  __syncthreads();
  out[ME] = value;
  if (threadIdx.x == 63) value = 2;
}

KERNEL(syncs_only_the_warp) {
  __shared__ int first;
  if (threadIdx.x == 0) first = in[ME];
  __syncwarp();
  out[ME] = first;
}

KERNEL(diverges_at_a_barrier) {
  if (threadIdx.x < 32) {
    __syncthreads();
  } else {
    __syncthreads();
  }
}

KERNEL(shuffles_in_a_branch) {
  if (threadIdx.x % 2) out[ME] = __shfl_sync(~0u, 1, 1);
  __syncthreads();
}

KERNEL(leaves_itself_out_of_the_mask) { __syncwarp(0xffff); }
