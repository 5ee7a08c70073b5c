// Backtracking beams, with all steps under way at once.
//
// Following a parent is a dependent load, but maps from slot to slot compose. So the steps are cut
// into segments. A first launch, of map_segment, works out where each slot leads across each
// segment. In the second, a block chains the maps of the segments after its own to learn where its
// beams enter, and traces them from there. Within a segment the same is done once more, in shared
// memory, with pieces of 16 steps. A search of one segment needs only the second launch.
#pragma once

#include "common.cuh"

constexpr int kThreads = 256;
// Blocks to a multiprocessor. Aiming at more, ptxas would save registers by waiting for loads.
constexpr int kBlocks = 3;
// A thread is one step while it reads or writes rows, and one piece of one beam while it traces.
constexpr int kSegment = kThreads;
constexpr int kGroup = 16;
constexpr int kPieces = kThreads / kGroup;
constexpr int kPiece = kSegment / kPieces;
// Wider searches follow parents in global memory, since a group would use little of what it staged.
constexpr int kStagedWidth = 6 * kGroup;

// The request and the steps of this block. blockIdx.x runs over the segments of all requests.
struct Segment {
  int per_request, index, begin, steps;
  i64 request;

  __device__ explicit Segment(int max_length) {
    per_request = ceil_div(max_length, kSegment);
    request = blockIdx.x / per_request;
    index = blockIdx.x % per_request;
    begin = index * kSegment;
    steps = min(kSegment, max_length - begin);
  }
};

// Rows are padded by one word, so that threads in different rows use different banks.
struct Stage {
  unsigned char parents[kStagedWidth][kSegment + 4];
  // Where a slot at a piece's last step leads, at the step before the piece.
  unsigned char jumps[kStagedWidth][kPieces];
};

// The first `steps` columns of an array of parents, [width, row]. The maps are such an array too.
struct Parents {
  const int* parents;
  int width;
  i64 row;
  int steps;
  Stage& stage;

  __device__ bool staged() const { return width <= kStagedWidth && steps <= kSegment; }

  // A parent that is out of range must not become an address.
  __device__ int checked(int parent) const { return min(unsigned(parent), unsigned(width - 1)); }

  __device__ int parent(int slot, int step) const {
    return staged() ? stage.parents[slot][step] : checked(__ldg(parents + slot * row + step));
  }

  // The whole block calls this, before `parent` and `follow`.
  __device__ __forceinline__ void load() const {
    if (!staged()) return;
    if (int(threadIdx.x) < steps) {
      for (int first = 0; first < width; first += kGroup) {
        // The last row stands in for those past it. Were they skipped, ptxas would run short of
        // predicates, and wait for a few loads at a time.
        int loaded[kGroup];
#pragma unroll
        for (int i = 0; i < kGroup; ++i) loaded[i] = __ldg(parents + min(first + i, width - 1) * row + threadIdx.x);
#pragma unroll
        for (int i = 0; i < kGroup; ++i) stage.parents[first + i][threadIdx.x] = checked(loaded[i]);
      }
    }
    __syncthreads();
    const int piece = threadIdx.x / kGroup;
    if (piece < steps / kPiece) {
      for (int start = threadIdx.x % kGroup; start < width; start += kGroup) {
        int slot = start;
#pragma unroll
        for (int i = kPiece - 1; i >= 0; --i) slot = stage.parents[slot][piece * kPiece + i];
        stage.jumps[start][piece] = slot;
      }
    }
    __syncthreads();
  }

  // Where a beam that is in `slot` at step top - 1 is at step bottom - 1. A piece begins at `bottom`.
  __device__ __forceinline__ int follow(int slot, int top, int bottom) const {
    for (; top > bottom && (top % kPiece || !staged()); --top) slot = parent(slot, top - 1);
    for (; top > bottom; top -= kPiece) slot = stage.jumps[slot][top / kPiece - 1];
    return slot;
  }
};

// What the first launch leaves for the second.
struct Maps {
  // [B, W, segments]: where a slot at a segment's last step leads, at the step before the segment.
  int* across;
  // [B, W]: the same for a beam, from its own last step, in the segment that has that step.
  int* exits;
};

// Grid: (segments of all requests, groups of kThreads slots). length_of(request, beam) may be anything.
template <class Length>
__device__ __forceinline__ void map_segment(const int* parent_ids, Maps maps, int width, int max_length,
                                            Length length_of) {
  __shared__ Stage stage;
  const Segment segment(max_length);
  const i64 beams = segment.request * width;
  const Parents own{parent_ids + beams * max_length + segment.begin, width, max_length, segment.steps, stage};
  const int slot = blockIdx.y * kThreads + threadIdx.x;
  const i64 top = slot < width ? i64(length_of(segment.request, slot)) - segment.begin : 0;
  own.load();
  if (slot >= width) return;
  maps.across[(beams + slot) * segment.per_request + segment.index] = own.follow(slot, segment.steps, 0);
  if (top > 0 && top <= segment.steps) maps.exits[beams + slot] = own.follow(slot, top, 0);
}

struct Walk {
  Stage stage;
  // For each beam of the group: its length, or 0 to leave it out. The caller fills it in.
  int lengths[kGroup];
  // The slot of each beam at each step of the segment that it reaches.
  int slots[kGroup][kSegment + 1];
};

// Fills in walk.slots for the beams from `first_beam` on. The whole block calls this, after a
// barrier, and it ends with one.
__device__ __forceinline__ void trace(Walk& walk, const Segment& segment, const int* parent_ids, Maps maps,
                                      int width, int max_length, int first_beam) {
  const i64 beams = segment.request * width;
  const int beam = threadIdx.x % kGroup;
  const int reach = walk.lengths[beam] - segment.begin;
  int slot = first_beam + beam;

  const int next = segment.index + 1;
  if (next < segment.per_request) {
    const Parents later{maps.across + beams * segment.per_request + next, width, segment.per_request,
                        segment.per_request - next, walk.stage};
    if (reach > kSegment) slot = maps.exits[beams + slot];
    later.load();
    if (reach > kSegment) slot = later.follow(slot, (reach - 1) / kSegment - 1, 0);
    __syncthreads();
  }

  const Parents own{parent_ids + beams * max_length + segment.begin, width, max_length, segment.steps, walk.stage};
  own.load();
  const int top = min(reach, kSegment), bottom = threadIdx.x / kGroup * kPiece;
  if (bottom < top) {
    slot = own.follow(slot, top, bottom + kPiece);
    for (int step = min(top, bottom + kPiece) - 1; step >= bottom; --step) {
      walk.slots[beam][step] = slot;
      slot = own.parent(slot, step);
    }
  }
  __syncthreads();
}
