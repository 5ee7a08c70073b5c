// Greedy acceptance of draft tokens, with the baggage and the habits of an engine's decoding kernels.

#include "common.cuh"

namespace engine {

constexpr int kThreads = 64;

struct AcceptParams {
  const int32_t *draftIds, *draftLengths, *targetIds, *endIds, *batchSlots;
  int32_t *ids, *lengths;
  int requests, maxDrafts;
  curandState_t* states = nullptr;  // With these, a share of the drafts is dropped at random.
  Context context;
};

// A block takes a request.
__global__ void acceptKernel(AcceptParams params) {
  __shared__ int length, endId;
  const int slot = params.batchSlots[blockIdx.x], drafted = params.draftLengths[slot];
  const int32_t* draft = params.draftIds + int64_t(slot) * params.maxDrafts;
  const int32_t* target = params.targetIds + int64_t(slot) * (params.maxDrafts + 1);
  if (threadIdx.x == 0) length = drafted + 1, endId = params.endIds[slot];
  __syncthreads();  // The length has its first value.

  for (int first = 0; first <= drafted; first += kThreads) {
    const int step = first + threadIdx.x;
    bool stops = false;
    if (step <= drafted) {
      params.ids[int64_t(blockIdx.x) * (params.maxDrafts + 1) + step] = target[step];
      stops = step < drafted && (target[step] != draft[step] || target[step] == endId);
    }
    if (params.states) stops |= curand_uniform(params.states + blockIdx.x * kThreads + threadIdx.x) < 0.1f;
    const unsigned lanes = __ballot_sync(~0u, stops);
    if (bitField(lanes, threadIdx.x % 32, 1)) atomicMin(&length, step + 1);
  }
  if (threadIdx.x == kThreads - 1) endId = params.endIds[slot];  // It has that value already.
  __syncthreads();  // The length is final.
  if (threadIdx.x == kThreads - 1) params.lengths[blockIdx.x] = length;
}

void invokeAccept(const AcceptParams& params, cudaStream_t stream) {
  if (params.requests < 1) throw EngineError(__FILE__, __LINE__, "there is no request");
  if (params.context.verbose) {
    int version;
    Driver().require(cuDriverGetVersion(&version));
    logLaunch("acceptKernel", params.requests * engineDeviceCount());
  }
  acceptKernel<<<params.requests, kThreads, 0, stream>>>(params);
}

}  // namespace engine
