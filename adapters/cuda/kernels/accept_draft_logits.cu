// Speculative sampling. A block of at least two warps takes a request.
//
// All draft tokens are tested at once. The one sampled token is then found by narrowing: each warp
// adds up the weights of its share of the range, and the share in which the running sum crosses the
// threshold becomes the next range. With 16 warps that reads the two rows 1.07 times, coalesced,
// and needs no scratch memory.

#include <cuda_fp16.h>

#include "common.cuh"

constexpr int kMaxThreads = 512;

// max(p - q, 0), or just p when q is null.
template <class T>
struct Weights {
  const T* p;
  const T* q;

  template <int N>
  __device__ __forceinline__ float sum_pack(int token) const {
    const Pack<T, N> target = load_pack<N>(p + token);
    const Pack<T, N> draft = q ? load_pack<N>(q + token) : Pack<T, N>{};
    float sum = 0;
#pragma unroll
    for (int i = 0; i < N; ++i) sum += fmaxf(float(target.items[i]) - float(draft.items[i]), 0.f);
    return sum;
  }

  // By one warp; lane 0 gets the result.
  __device__ __forceinline__ double sum_range(int begin, int end) const {
    constexpr int N = kPerVector<T>;
    double sum = 0;
    if (aligned_to(p + begin, 16) && (!q || aligned_to(q + begin, 16))) {
      const int whole = begin + (end - begin) / N * N;
#pragma unroll 4
      for (int token = begin + lane_id() * N; token < whole; token += kWarp * N) sum += sum_pack<N>(token);
      begin = whole;
    }
#pragma unroll 4
    for (int token = begin + lane_id(); token < end; token += kWarp) sum += sum_pack<1>(token);
#pragma unroll
    for (int distance = kWarp / 2; distance > 0; distance /= 2) sum += __shfl_down_sync(kAllLanes, sum, distance);
    return sum;
  }
};

// The first token at which the running sum exceeds draw * total, or -1 when no weight is positive.
// Only a share of positive weight is ever chosen, so rounding cannot lead to a token of weight 0.
template <class T>
__device__ __forceinline__ int sample(Weights<T> weights, int vocabulary, float draw) {
  __shared__ double sums[kMaxThreads / kWarp];
  const int warps = warps_per_block();
  int begin = 0, end = vocabulary;
  double threshold = 0;
  do {
    int share = ceil_div(end - begin, warps);
    if (share > kPerVector<T>) share = ceil_div(share, kPerVector<T>) * kPerVector<T>;
    const int mine = min(begin + warp_id() * share, end);
    const double sum = weights.sum_range(mine, min(mine + share, end));
    __syncthreads();
    if (lane_id() == 0) sums[warp_id()] = sum;
    __syncthreads();

    if (end - begin == vocabulary) {
      for (int warp = 0; warp < warps; ++warp) threshold += sums[warp];
      threshold *= draw;
    }
    int chosen = -1;
    double passed = 0, before_chosen = 0;
    for (int warp = 0; warp < warps && passed <= threshold; ++warp) {
      if (sums[warp] > 0) {
        chosen = warp;
        before_chosen = passed;
      }
      passed += sums[warp];
    }
    if (chosen < 0) return -1;
    threshold -= before_chosen;
    begin += chosen * share;
    end = min(begin + share, end);
  } while (end - begin > 1);
  return begin;
}

template <class T>
__device__ __forceinline__ void accept(const int* draft_ids, const int* draft_lengths, const T* draft_probs,
                                       const T* target_probs, const float* accept_draws, const float* sample_draws,
                                       const int* batch_slots, int* ids, int* lengths, int* bad, int slots,
                                       int max_drafts, int vocabulary) {
  __shared__ int accepted;
  const i64 slot = batch_slots[blockIdx.x];
  if (slot < 0 || slot >= slots) return refuse(bad);
  const int drafted = draft_lengths[slot];
  if (drafted < 0 || drafted > max_drafts) return refuse(bad);
  const i64 row = vocabulary;
  draft_ids += slot * max_drafts;
  accept_draws += slot * max_drafts;
  draft_probs += slot * max_drafts * row;
  target_probs += slot * (max_drafts + 1) * row;

  if (threadIdx.x == 0) accepted = drafted;
  __syncthreads();
  for (int step = threadIdx.x; step < drafted; step += blockDim.x) {
    const int token = draft_ids[step];
    if (token < -1 || token >= vocabulary) refuse(bad);
    // The product of two floats is exact in double, so this is draw < p / q without rounding.
    const bool holds = token >= 0 && token < vocabulary &&
                       double(accept_draws[step]) * float(draft_probs[step * row + token]) <
                           float(target_probs[step * row + token]);
    if (!holds) atomicMin(&accepted, step);
  }
  __syncthreads();

  const int last = accepted;
  Weights<T> weights{target_probs + last * row, last < drafted ? draft_probs + last * row : nullptr};
  int token = sample(weights, vocabulary, sample_draws[slot]);
  if (token < 0) token = sample(Weights<T>{weights.p, nullptr}, vocabulary, sample_draws[slot]);
  if (token < 0) return refuse(bad);

  for (int step = threadIdx.x; step <= max_drafts; step += blockDim.x) {
    ids[i64(blockIdx.x) * (max_drafts + 1) + step] = step < last ? draft_ids[step] : step == last ? token : -1;
  }
  if (threadIdx.x == 0) lengths[blockIdx.x] = last + 1;
}

#define ACCEPT_DRAFT_LOGITS(name, T)                                                                       \
  extern "C" __global__ void __launch_bounds__(kMaxThreads, 2)                                             \
      name(const int* draft_ids, const int* draft_lengths, const T* draft_probs, const T* target_probs,    \
           const float* accept_draws, const float* sample_draws, const int* batch_slots, int* ids,         \
           int* lengths, int* bad, int slots, int max_drafts, int vocabulary) {                            \
    accept(draft_ids, draft_lengths, draft_probs, target_probs, accept_draws, sample_draws, batch_slots, ids, \
           lengths, bad, slots, max_drafts, vocabulary);                                                   \
  }

ACCEPT_DRAFT_LOGITS(accept_draft_logits_float32, float)
ACCEPT_DRAFT_LOGITS(accept_draft_logits_float16, __half)
