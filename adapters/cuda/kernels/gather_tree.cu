// Ranks each request's live and finished beams, and writes out the best W.
//
// Grid: (segments of all requests, groups of kGroup candidates, 2): z is 0 for live beams, and 1 for
// finished ones. A candidate's rank is the number of candidates that beat it, so each block can find
// its own candidates' rows in the output without a sort and without hearing from another block.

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

// By the whole block: this segment of `count` rows of parents.
__device__ __forceinline__ void check_parents(const int* __restrict__ parents, int count, i64 row, int steps,
                                              int width, int* bad) {
  if (int(threadIdx.x) >= steps) return;
  unsigned greatest = 0;
#pragma unroll 8
  for (int i = 0; i < count; ++i) greatest = max(greatest, unsigned(parents[i * row + threadIdx.x]));
  if (greatest >= unsigned(width)) refuse(bad);
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocks)
    gather_tree_maps(const int* parent_ids, const int* lengths, int* across, int* exits, int width, int max_length) {
  map_segment(parent_ids, {across, exits}, width, max_length,
              [=](i64 request, int beam) { return lengths[request * width + beam]; });
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocks)
    gather_tree(const int* __restrict__ step_ids, const int* __restrict__ parent_ids,
                const float* __restrict__ step_log_probs, const int* __restrict__ lengths,
                const float* __restrict__ cum_log_probs, const int* __restrict__ prompt_lengths,
                const int* __restrict__ end_ids, const float* __restrict__ length_penalties,
                const bool* __restrict__ done, const int* __restrict__ finished_ids,
                const float* __restrict__ finished_log_probs, const int* __restrict__ finished_lengths,
                const float* __restrict__ finished_cum_log_probs, const float* __restrict__ finished_scores,
                const int* __restrict__ finished_counts, int* __restrict__ out_ids, int* __restrict__ out_lengths,
                float* __restrict__ out_cum_log_probs, float* __restrict__ out_log_probs, int* bad, int* across,
                int* exits, int width, int max_length) {
  __shared__ Walk walk;
  __shared__ int ranks[kGroup];

  const Segment segment(max_length);
  const i64 row = max_length, request = segment.request;
  const i64 beams = request * width;  // The request's first row in a [B, W] array.
  const int prompt = prompt_lengths[request], end_id = end_ids[request];
  const Pool pool{lengths + beams, cum_log_probs + beams,    finished_scores + 2 * beams, width,
                  prompt,          finished_counts[request], length_penalties[request],   done[request]};
  const int fewest_finished = pool.done ? width : 0;
  if (prompt < 0 || pool.finished_count < fewest_finished || pool.finished_count > width) return refuse(bad);

  const bool live = blockIdx.z == 0;
  const int first = blockIdx.y * kGroup;
  const int listed = min(kGroup, (live ? width : pool.finished_count) - first);
  const i64 rows = live ? beams : 2 * beams;  // The request's first row in this kind's arrays.

  int length = 0;
  if (int(threadIdx.x) < listed) {
    length = (live ? lengths : finished_lengths)[rows + first + threadIdx.x];
    if (length <= prompt || length > max_length) {
      refuse(bad);
      length = 0;
    }
  }
  // The blocks of finished beams have nothing to trace, so they vet the parents meanwhile.
  if (!live) {
    const int* parents = parent_ids + (beams + first) * row + segment.begin;
    check_parents(parents, min(kGroup, width - first), row, segment.steps, width, bad);
  }
  if (listed <= 0 || (live && pool.done)) return;

  rank_candidates(pool, live ? width + first : first, listed, ranks);
  if (threadIdx.x < kGroup) {
    if (length > 0 && ranks[threadIdx.x] >= width) length = 0;
    walk.lengths[threadIdx.x] = length;
    if (length > 0 && segment.index == 0) {
      const i64 out = beams + ranks[threadIdx.x];
      out_lengths[out] = length;
      out_cum_log_probs[out] = (live ? cum_log_probs : finished_cum_log_probs)[rows + first + threadIdx.x];
    }
  }
  if (__syncthreads_or(live && length > segment.begin)) {
    trace(walk, segment, parent_ids, {across, exits}, width, max_length, first);
  }
  if (int(threadIdx.x) >= segment.steps) return;

  // Every live row starts with the prompt, so a trace into it finds the right ids there too.
  const int step = segment.begin + threadIdx.x;
  int ids[kGroup];
  float log_probs[kGroup];
#pragma unroll
  for (int beam = 0; beam < kGroup; ++beam) {
    ids[beam] = end_id;
    log_probs[beam] = 0.f;
    if (step < walk.lengths[beam]) {
      const i64 from = (rows + (live ? walk.slots[beam][threadIdx.x] : first + beam)) * row + step;
      ids[beam] = __ldg((live ? step_ids : finished_ids) + from);
      if (step >= prompt) log_probs[beam] = __ldg((live ? step_log_probs : finished_log_probs) + from);
    }
  }
  // Log-probs move to the front of their row, and the prompt's steps clear its end.
  const i64 moved = step < prompt ? step - prompt + row : step - prompt;
#pragma unroll
  for (int beam = 0; beam < kGroup; ++beam) {
    if (walk.lengths[beam] == 0) continue;
    const i64 to = (beams + ranks[beam]) * row;
    out_ids[to + step] = ids[beam];
    out_log_probs[to + moved] = log_probs[beam];
  }
}
