#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace engine {

struct BeamShape {
  int requests = 0;
  int width = 0;
  int maxLength = 0;
};

template <typename Id>
struct BacktrackParams {
  const Id* stepIds = nullptr;         // [requests, width, maxLength]
  const int32_t* parentIds = nullptr;  // [requests, width, maxLength]
  const int32_t* lengths = nullptr;    // [requests]
  const Id* endIds = nullptr;          // [requests]
  Id* outputIds = nullptr;             // [requests, width, maxLength]
  BeamShape shape;
  bool padAfterEnd = true;
};

// Throws std::invalid_argument if a size is under 1.
template <typename Id>
void invokeBacktrack(const BacktrackParams<Id>& params, cudaStream_t stream);

}  // namespace engine
