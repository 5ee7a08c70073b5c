// The classic gather tree. Grid: (segments of all requests, groups of kGroup beams).

#include "beams.cuh"

extern "C" __global__ void __launch_bounds__(kThreads, kBlocks)
    backtrack_beams_maps(const int* parent_ids, const int* lengths, int* across, int* exits, int width,
                         int max_length) {
  map_segment(parent_ids, {across, exits}, width, max_length, [=](i64 request, int) { return lengths[request]; });
}

// Writes a segment as if no earlier one had an end id. `ended` is [B, W, segments], or null if
// there is one segment: it is told which have one.
extern "C" __global__ void __launch_bounds__(kThreads, kBlocks)
    backtrack_beams(const int* __restrict__ step_ids, const int* __restrict__ parent_ids,
                    const int* __restrict__ lengths, const int* __restrict__ end_ids, int* __restrict__ ids,
                    int* across, int* exits, int* ended, int* bad_length, int width, int max_length) {
  __shared__ Walk walk;
  __shared__ int first_end[kGroup];

  const Segment segment(max_length);
  const int length = lengths[segment.request], end_id = end_ids[segment.request];
  if (length < 1 || length > max_length) return refuse(bad_length);
  const int first = blockIdx.y * kGroup;
  const int listed = min(kGroup, width - first);
  const i64 beams = segment.request * width;

  if (threadIdx.x < kGroup) {
    walk.lengths[threadIdx.x] = threadIdx.x < listed ? length : 0;
    first_end[threadIdx.x] = length;
  }
  __syncthreads();
  if (length > segment.begin) trace(walk, segment, parent_ids, {across, exits}, width, max_length, first);

  const int step = segment.begin + threadIdx.x;
  int found[kGroup];
  if (step < length) {
#pragma unroll
    for (int beam = 0; beam < kGroup; ++beam) {
      if (beam < listed) found[beam] = __ldg(step_ids + (beams + walk.slots[beam][threadIdx.x]) * max_length + step);
    }
#pragma unroll
    for (int beam = 0; beam < kGroup; ++beam) {
      if (beam < listed && found[beam] == end_id) atomicMin(&first_end[beam], step);
    }
  }
  __syncthreads();

  if (ended && threadIdx.x < listed) {
    ended[(beams + first + threadIdx.x) * segment.per_request + segment.index] = first_end[threadIdx.x] < length;
  }
  if (step >= max_length) return;
#pragma unroll
  for (int beam = 0; beam < kGroup; ++beam) {
    if (beam < listed) ids[(beams + first + beam) * max_length + step] = step < first_end[beam] ? found[beam] : end_id;
  }
}

// Blanks the segments of each beam that come after one with an end id. A warp takes a beam.
extern "C" __global__ void __launch_bounds__(kThreads)
    backtrack_beams_ends(const int* __restrict__ ended, const int* __restrict__ lengths,
                         const int* __restrict__ end_ids, int* __restrict__ ids, int width, int max_length) {
  const Segment segment(max_length);
  const int length = lengths[segment.request], end_id = end_ids[segment.request];
  if (length <= segment.begin || length > max_length) return;
  const int first = blockIdx.y * kGroup;
  for (int beam = first + warp_id(); beam < min(first + kGroup, width); beam += warps_per_block()) {
    const i64 row = segment.request * width + beam;
    int over = 0;
    for (int i = lane_id(); i < segment.index; i += kWarp) over |= ended[row * segment.per_request + i];
    if (!__any_sync(kAllLanes, over)) continue;
    for (int i = lane_id(); i < segment.steps; i += kWarp) ids[row * max_length + segment.begin + i] = end_id;
  }
}
