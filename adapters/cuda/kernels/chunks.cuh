// Cutting a clip into chunks, in closed form.
#pragma once

#include "common.cuh"

constexpr int kThreads = 256;

// Every span but the last is one chunk long. The last ends with the clip.
__device__ __forceinline__ i64 span_count(i64 samples, i64 chunk, i64 min_tail) {
  if (samples <= chunk) return 1;
  const i64 cuts = (samples - 1) / chunk;
  return samples - cuts * chunk < min_tail ? cuts : cuts + 1;
}
