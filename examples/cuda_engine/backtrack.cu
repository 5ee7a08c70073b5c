// The classic gather tree, as an inference engine would ship it. Nothing here is for Portproof.

#include "engine/backtrack.h"

#include <cooperative_groups.h>

#include <cub/cub.cuh>
#include <cuda/functional>
#include <stdexcept>

namespace cg = cooperative_groups;

namespace engine {

// A block takes one beam, a tile of kThreads steps at a time.
template <typename Id, int kThreads>
__global__ void __launch_bounds__(kThreads) backtrackKernel(BacktrackParams<Id> params) {
  using Reduce = cub::BlockReduce<int, kThreads>;
  __shared__ typename Reduce::TempStorage reduceStorage;
  __shared__ int slots[kThreads];
  __shared__ int firstEnd;

  const cg::thread_block block = cg::this_thread_block();
  const int thread = block.thread_rank();
  const int64_t maxLength = params.shape.maxLength;
  const int request = blockIdx.x / params.shape.width;
  const int64_t base = request * maxLength * params.shape.width;
  const int length = params.lengths[request];
  const Id endId = params.endIds[request];
  Id* output = params.outputIds + blockIdx.x * maxLength;

  int slot = blockIdx.x % params.shape.width;
  int ownFirstEnd = length;
  for (int end = length; end > 0; end -= kThreads) {
    const int begin = max(end - kThreads, 0);
    if (thread == 0) {
      for (int step = end - 1; step >= begin; --step) {
        slots[step - begin] = slot;
        slot = params.parentIds[base + slot * maxLength + step];
      }
    }
    block.sync();  // The slots are known.
    if (const int step = begin + thread; step < end) {
      const Id id = params.stepIds[base + slots[thread] * maxLength + step];
      output[step] = id;
      if (id == endId && params.padAfterEnd) ownFirstEnd = step;
    }
    block.sync();  // The slots are free.
  }

  const int least = Reduce(reduceStorage).Reduce(ownFirstEnd, cuda::minimum<>{});
  if (thread == 0) firstEnd = least;
  block.sync();  // The first end id is known.
  for (int step = firstEnd + thread; step < maxLength; step += kThreads) output[step] = endId;
}

template <typename Id>
void invokeBacktrack(const BacktrackParams<Id>& params, cudaStream_t stream) {
  const BeamShape& shape = params.shape;
  if (shape.requests < 1 || shape.width < 1 || shape.maxLength < 1) {
    throw std::invalid_argument("a size is under 1");
  }
  const dim3 grid(shape.requests * shape.width);
  if (shape.maxLength <= 32) {
    backtrackKernel<Id, 32><<<grid, 32, 0, stream>>>(params);
  } else {
    backtrackKernel<Id, ENGINE_BLOCK_SIZE><<<grid, ENGINE_BLOCK_SIZE, 0, stream>>>(params);
  }
}

template void invokeBacktrack(const BacktrackParams<int32_t>&, cudaStream_t);

}  // namespace engine
