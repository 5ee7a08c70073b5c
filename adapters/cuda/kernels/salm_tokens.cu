// The token counts of a batch of clips, one a thread. `chunk_samples` is null for no chunking.

#include "chunks.cuh"

constexpr i64 kHopSamples = 160;
constexpr i64 kFramesPerToken = 8;
constexpr i64 kMinChunkSamples = 320;

__device__ __forceinline__ i64 one_pass(i64 samples) {
  return max(i64(1), ceil_div(samples / kHopSamples, kFramesPerToken));
}

extern "C" __global__ void __launch_bounds__(kThreads)
    salm_tokens(const i64* __restrict__ num_samples, const i64* __restrict__ chunk_samples,
                i64* __restrict__ tokens, int* bad, int clips) {
  const i64 clip = grid_thread();
  if (clip >= clips) return;
  const i64 samples = num_samples[clip];
  if (!chunk_samples) {
    tokens[clip] = one_pass(samples);
    return;
  }
  if (chunk_samples[clip] < 1) return refuse(bad);
  const i64 chunk = max(chunk_samples[clip], i64(kMinChunkSamples));
  const i64 whole = span_count(samples, chunk, kMinChunkSamples) - 1;
  tokens[clip] = whole * one_pass(chunk) + one_pass(samples - whole * chunk);
}
