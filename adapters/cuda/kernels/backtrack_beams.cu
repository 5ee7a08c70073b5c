// The classic gather tree. Grid: (requests, groups of kGroup beams).

#include "beams.cuh"

extern "C" __global__ void __launch_bounds__(kThreads)
    backtrack_beams(const int* __restrict__ step_ids, const int* __restrict__ parent_ids,
                    const int* __restrict__ lengths, const int* __restrict__ end_ids, int* __restrict__ ids,
                    int* bad_length, int width, int max_length) {
  __shared__ Walk walk;
  __shared__ int first_end[kGroup];

  const int length = lengths[blockIdx.x];
  if (length < 1 || length > max_length) return refuse(bad_length);
  const int end_id = end_ids[blockIdx.x];
  const int first_beam = blockIdx.y * kGroup;
  const int beams = min(kGroup, width - first_beam);
  const i64 row = max_length;
  const i64 request = i64(blockIdx.x) * width * row;
  ids += request + first_beam * row;

  if (threadIdx.x < kGroup) {
    walk.lengths[threadIdx.x] = threadIdx.x < beams ? length : 0;
    first_end[threadIdx.x] = length;
  }
  __syncthreads();

  backtrack(walk, parent_ids + request, width, row, first_beam, 0, [&](int beam, int step, i64 offset) {
    const int id = __ldg(step_ids + request + offset);
    ids[beam * row + step] = id;
    if (id == end_id) atomicMin(&first_end[beam], step);
  });

  for (int beam = warp_id(); beam < beams; beam += warps_per_block()) {
    warp_fill(ids + beam * row, first_end[beam], max_length, end_id);
  }
}
