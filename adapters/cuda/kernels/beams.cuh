// Backtracking a group of beams, by one block.
//
// Following a parent is a dependent load, so a beam's L steps cannot overlap. What can be done is
// to make each one cheap. The block takes the steps a tile at a time, last tile first: it stages
// the tile's parents in shared memory with coalesced loads, one thread a beam walks through them
// there, and then a warp a beam gathers and writes the tile's tokens, coalesced again.
#pragma once

#include "common.cuh"

constexpr int kThreads = 256;
constexpr int kGroup = 16;
constexpr int kTile = 256;
// Wider searches walk through global memory, since a group would use little of what it staged.
constexpr int kStagedWidth = 96;

// Rows are padded by one word, so that the walkers use different banks.
struct Walk {
  unsigned char parents[kStagedWidth][kTile + 4];
  int slots[kGroup][kTile + 1];
  // For each beam of the group: its length, or 0 to leave it out. The caller fills it in.
  int lengths[kGroup];
};

// A parent that is out of range must not become an address.
__device__ __forceinline__ int checked_slot(int parent, int width) {
  return unsigned(parent) < unsigned(width) ? parent : 0;
}

__device__ __forceinline__ void stage_parents(Walk& walk, const int* parent_ids, int width, i64 max_length,
                                              int begin, int end) {
  constexpr int kInFlight = kTile / kWarp;
  for (int slot = warp_id(); slot < width; slot += warps_per_block()) {
    int loaded[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int step = begin + i * kWarp + lane_id();
      loaded[i] = step < end ? __ldg(parent_ids + slot * max_length + step) : 0;
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (begin + i * kWarp < end) walk.parents[slot][i * kWarp + lane_id()] = checked_slot(loaded[i], width);
    }
  }
}

// Calls emit(beam, step, offset) once for each step in [first_step, length) of each beam in the
// group, where `offset` says where in a [W, L] array that step of that beam lies. Beam i starts in
// slot first_slot + i. The whole block calls this, after a barrier, and it ends with one.
template <class Emit>
__device__ __forceinline__ void backtrack(Walk& walk, const int* parent_ids, int width, i64 max_length,
                                          int first_slot, int first_step, Emit emit) {
  int longest = 0;
#pragma unroll
  for (int beam = 0; beam < kGroup; ++beam) longest = max(longest, walk.lengths[beam]);
  const bool staged = width <= kStagedWidth;
  int slot = first_slot + threadIdx.x;

  for (int end = longest; end > first_step; end -= kTile) {
    const int begin = max(end - kTile, first_step);
    if (staged) stage_parents(walk, parent_ids, width, max_length, begin, end);
    __syncthreads();
    if (threadIdx.x < kGroup) {
      int* slots = walk.slots[threadIdx.x];
      const int last = min(end, walk.lengths[threadIdx.x]) - 1 - begin;
      if (staged) {
        for (int i = last; i >= 0; --i) {
          slots[i] = slot;
          slot = walk.parents[slot][i];
        }
      } else {
        for (int i = last; i >= 0; --i) {
          slots[i] = slot;
          slot = checked_slot(__ldg(parent_ids + slot * max_length + begin + i), width);
        }
      }
    }
    __syncthreads();
    for (int beam = warp_id(); beam < kGroup; beam += warps_per_block()) {
      const int stop = min(end, walk.lengths[beam]);
#pragma unroll 4
      for (int step = begin + lane_id(); step < stop; step += kWarp) {
        emit(beam, step, walk.slots[beam][step - begin] * max_length + step);
      }
    }
  }
  __syncthreads();
}

// By one warp: row[begin, end) = value.
template <class T>
__device__ __forceinline__ void warp_fill(T* row, int begin, int end, T value) {
  for (int i = begin + lane_id(); i < end; i += kWarp) row[i] = value;
}
