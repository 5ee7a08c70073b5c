// Greedy verification of linear drafts. A warp takes a request, and tests 32 tokens at a time.

#include "common.cuh"

constexpr int kThreads = 128;

extern "C" __global__ void __launch_bounds__(kThreads)
    accept_draft_ids(const int* __restrict__ draft_ids, const int* __restrict__ draft_lengths,
                     const int* __restrict__ target_ids, const int* __restrict__ end_ids,
                     const int* __restrict__ batch_slots, int* __restrict__ ids, int* __restrict__ lengths,
                     int* bad, int requests, int slots, int max_drafts) {
  const i64 request = grid_thread() / kWarp;
  if (request >= requests) return;
  const i64 slot = batch_slots[request];
  if (slot < 0 || slot >= slots) return refuse(bad);
  const int drafted = draft_lengths[slot];
  if (drafted < 0 || drafted > max_drafts) return refuse(bad);
  const int end_id = end_ids[slot];
  draft_ids += slot * max_drafts;
  target_ids += slot * (max_drafts + 1);

  // The bonus token is no match for anything, so the loop ends there at the latest.
  int length = 0;
  for (int first = 0; length == 0; first += kWarp) {
    const int step = first + lane_id();
    const bool goes_on = step < drafted && target_ids[step] == draft_ids[step] && target_ids[step] != end_id;
    const unsigned stops = __ballot_sync(kAllLanes, !goes_on);
    if (stops) length = first + __ffs(stops);
  }

  for (int step = lane_id(); step <= max_drafts; step += kWarp) {
    ids[request * (max_drafts + 1) + step] = step < length ? target_ids[step] : -1;
  }
  if (lane_id() == 0) lengths[request] = length;
}
