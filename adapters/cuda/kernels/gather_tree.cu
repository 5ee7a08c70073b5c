// Ranks each request's live and finished beams, and writes out the best W, in one launch.
//
// Grid: (requests, groups of kGroup candidates, 2): z is 0 for live beams, and 1 for finished
// ones. A candidate's rank is the number of candidates that beat it, so each block can find its
// own candidates' rows in the output without a sort and without hearing from another block.

#include "beams.cuh"

// One request's candidates. Finished beam i is candidate i, and live beam i is candidate W + i.
struct Pool {
  const int* lengths;
  const float* cum_log_probs;
  const float* finished_scores;
  int width, prompt_length, finished_count;
  float length_penalty;
  bool done;

  __device__ bool has(int candidate) const { return candidate < width ? candidate < finished_count : !done; }

  // Greater is better, and no two are equal: the score's bits in its order, then the index.
  __device__ i64 key(int candidate) const {
    const int bits = __float_as_int(candidate < width ? finished_scores[candidate] : live_score(candidate - width));
    return i64(bits < 0 ? bits ^ 0x7fffffff : bits) * (i64(1) << 32) - candidate;
  }

  // In double, since powf's error could swap two scores that are more than 8 ulps apart.
  __device__ float live_score(int beam) const {
    return float(cum_log_probs[beam] / pow(double(lengths[beam]) - prompt_length, double(length_penalty)));
  }
};

// Sets ranks[i] for the `count` candidates from `first` on. Ends with a barrier.
__device__ __forceinline__ void rank_candidates(const Pool& pool, int first, int count, int* ranks) {
  __shared__ i64 keys[kGroup];
  if (threadIdx.x < count) {
    keys[threadIdx.x] = pool.key(first + threadIdx.x);
    ranks[threadIdx.x] = 0;
  }
  __syncthreads();
  for (int base = warp_id() * kWarp; base < 2 * pool.width; base += kThreads) {
    const int rival = base + lane_id();
    const bool present = rival < 2 * pool.width && pool.has(rival);
    const i64 key = present ? pool.key(rival) : 0;
    for (int i = 0; i < count; ++i) {
      const unsigned better = __ballot_sync(kAllLanes, present && key > keys[i]);
      if (lane_id() == 0) atomicAdd(&ranks[i], __popc(better));
    }
  }
  __syncthreads();
}

template <class T>
__device__ __forceinline__ void warp_copy(T* __restrict__ to, const T* __restrict__ from, int count) {
#pragma unroll 4
  for (int i = lane_id(); i < count; i += kWarp) to[i] = from[i];
}

__device__ __forceinline__ void check_parents(const int* __restrict__ parents, i64 count, int width, int* bad) {
  unsigned greatest = 0;
#pragma unroll 8
  for (i64 i = threadIdx.x; i < count; i += kThreads) greatest = max(greatest, unsigned(parents[i]));
  if (greatest >= unsigned(width)) refuse(bad);
}

extern "C" __global__ void __launch_bounds__(kThreads)
    gather_tree(const int* __restrict__ step_ids, const int* __restrict__ parent_ids,
                const float* __restrict__ step_log_probs, const int* __restrict__ lengths,
                const float* __restrict__ cum_log_probs, const int* __restrict__ prompt_lengths,
                const int* __restrict__ end_ids, const float* __restrict__ length_penalties,
                const bool* __restrict__ done, const int* __restrict__ finished_ids,
                const float* __restrict__ finished_log_probs, const int* __restrict__ finished_lengths,
                const float* __restrict__ finished_cum_log_probs, const float* __restrict__ finished_scores,
                const int* __restrict__ finished_counts, int* __restrict__ out_ids, int* __restrict__ out_lengths,
                float* __restrict__ out_cum_log_probs, float* __restrict__ out_log_probs, int* bad, int width,
                int max_length) {
  __shared__ Walk walk;
  __shared__ int ranks[kGroup];

  const i64 row = max_length;
  const i64 beams = i64(blockIdx.x) * width;  // The request's first row in a [B, W] array.
  const int prompt = prompt_lengths[blockIdx.x];
  const Pool pool{lengths + beams, cum_log_probs + beams,       finished_scores + 2 * beams,  width,
                  prompt,          finished_counts[blockIdx.x], length_penalties[blockIdx.x], done[blockIdx.x]};
  const int fewest_finished = pool.done ? width : 0;
  if (prompt < 0 || pool.finished_count < fewest_finished || pool.finished_count > width) return refuse(bad);

  const bool live = blockIdx.z == 0;
  const int first = blockIdx.y * kGroup;
  const int listed = min(kGroup, (live ? width : pool.finished_count) - first);
  const i64 source = (live ? beams : 2 * beams) + first;  // The group's first row in its own arrays.

  int length = 0;
  if (int(threadIdx.x) < listed) {
    length = (live ? lengths : finished_lengths)[source + threadIdx.x];
    if (length <= prompt || length > max_length) {
      refuse(bad);
      length = 0;
    }
  }
  // The blocks of finished beams have no walk to make, so they vet the parents meanwhile.
  if (!live) check_parents(parent_ids + (beams + first) * row, min(kGroup, width - first) * row, width, bad);
  if (listed <= 0 || (live && pool.done)) return;

  rank_candidates(pool, live ? width + first : first, listed, ranks);
  if (threadIdx.x < kGroup) {
    if (length > 0 && ranks[threadIdx.x] >= width) length = 0;
    walk.lengths[threadIdx.x] = length;
    if (length > 0) {
      const i64 out = beams + ranks[threadIdx.x];
      out_lengths[out] = length;
      out_cum_log_probs[out] = (live ? cum_log_probs : finished_cum_log_probs)[source + threadIdx.x];
    }
  }
  __syncthreads();

  for (int beam = warp_id(); beam < listed; beam += warps_per_block()) {
    const int end = walk.lengths[beam];
    if (end == 0) continue;
    const i64 from = (source + beam) * row, to = (beams + ranks[beam]) * row;
    if (live) {
      warp_copy(out_ids + to, step_ids + from, prompt);
    } else {
      warp_copy(out_ids + to, finished_ids + from, end);
      warp_copy(out_log_probs + to, finished_log_probs + from + prompt, end - prompt);
    }
    warp_fill(out_ids + to, end, max_length, end_ids[blockIdx.x]);
    warp_fill(out_log_probs + to, end - prompt, max_length, 0.f);
  }
  if (!live) return;

  backtrack(walk, parent_ids + beams * row, width, row, first, prompt, [&](int beam, int step, i64 offset) {
    const i64 to = (beams + ranks[beam]) * row + step;
    out_ids[to] = __ldg(step_ids + beams * row + offset);
    out_log_probs[to - prompt] = __ldg(step_log_probs + beams * row + offset);
  });
}
