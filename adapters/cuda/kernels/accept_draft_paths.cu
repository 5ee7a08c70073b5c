// Greedy verification of draft trees. A warp takes a request: its lanes walk the paths, agree on
// the best with shuffles, and write that one out together.

#include "common.cuh"

constexpr int kThreads = 128;

struct Yield {
  int length;  // -1 for a row that holds no path.
  int path;
  int finished;

  __device__ bool beats(Yield other) const {
    return length != other.length ? length > other.length : path < other.path;
  }
};

__device__ __forceinline__ Yield walk(const int* path, int index, int depth, const int* draft_ids,
                                      const int* target_ids, int nodes, int end_id, int* bad) {
  if (path[0] != 0) return {-1, index, false};
  int token = target_ids[0], length = 0;
  while (token != end_id) {
    const int node = ++length < depth ? path[length] : -1;
    if (node == -1) return {length, index, false};
    if (node < 1 || node >= nodes) {
      refuse(bad);
      return {-1, index, false};
    }
    if (draft_ids[node - 1] != token) return {length, index, false};
    token = target_ids[node];
  }
  return {length, index, true};
}

extern "C" __global__ void __launch_bounds__(kThreads)
    accept_draft_paths(const int* __restrict__ draft_ids, const int* __restrict__ target_ids,
                       const int* __restrict__ paths, const int* __restrict__ end_ids,
                       const int* __restrict__ batch_slots, int* __restrict__ ids, int* __restrict__ lengths,
                       int* __restrict__ best_paths, bool* __restrict__ finished, int* bad, int requests,
                       int slots, int nodes, int path_count, int depth) {
  const i64 request = grid_thread() / kWarp;
  if (request >= requests) return;
  const i64 slot = batch_slots[request];
  if (slot < 0 || slot >= slots) return refuse(bad);
  draft_ids += slot * (nodes - 1);
  target_ids += slot * nodes;
  paths += slot * path_count * depth;

  Yield best{-1, 0, false};
  for (int index = lane_id(); index < path_count; index += kWarp) {
    const Yield yield = walk(paths + i64(index) * depth, index, depth, draft_ids, target_ids, nodes, end_ids[slot], bad);
    if (yield.beats(best)) best = yield;
  }
#pragma unroll
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    const Yield other{__shfl_xor_sync(kAllLanes, best.length, distance), __shfl_xor_sync(kAllLanes, best.path, distance),
                      __shfl_xor_sync(kAllLanes, best.finished, distance)};
    if (other.beats(best)) best = other;
  }
  if (best.length < 0) return refuse(bad);

  for (int step = lane_id(); step < depth; step += kWarp) {
    ids[request * depth + step] = step < best.length ? target_ids[paths[i64(best.path) * depth + step]] : -1;
  }
  if (lane_id() == 0) {
    lengths[request] = best.length;
    best_paths[request] = best.path;
    finished[request] = best.finished;
  }
}
