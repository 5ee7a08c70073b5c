// The classic gather tree, with one thread for each beam of each request.

#include <cstdint>

extern "C" __global__ void backtrack(const int32_t* step_ids, const int32_t* parent_ids, const int32_t* lengths,
                                     const int32_t* end_ids, int32_t* ids, int requests, int width,
                                     int max_length) {
  const int64_t beam = int64_t(blockIdx.x) * blockDim.x + threadIdx.x;
  const int64_t request = beam / width;
  if (request >= requests) return;
  int32_t* row = ids + beam * max_length;

  int first_end = lengths[request];
  int slot = beam % width;
  for (int step = lengths[request] - 1; step >= 0; --step) {
    const int64_t at = (request * width + slot) * max_length + step;
    row[step] = step_ids[at];
    if (row[step] == end_ids[request]) first_end = step;
    slot = parent_ids[at];
  }
  for (int step = first_end; step < max_length; ++step) row[step] = end_ids[request];
}
