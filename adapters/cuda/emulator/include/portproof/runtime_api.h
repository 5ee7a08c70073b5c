// What host code has of CUDA's runtime. All work is done by the time that its call returns, so a
// stream is only passed along. A mistake ends the call with a finding, where CUDA returns an error.
#pragma once

#include <type_traits>

#pragma GCC visibility push(hidden)
extern "C" {
void portproof_launch_from_host(const char* name, void (*kernel)(void**), void** at, const unsigned* shape,
                                size_t shared_bytes);
void portproof_allow_shared(size_t bytes);
void* portproof_malloc(size_t bytes);
void portproof_free(void* memory);
// `side` is 0 for a pointer that must be the host's, 1 for the device's, and 2 for either.
void portproof_transfer(const char* function, const void* address, size_t bytes, int side, bool writes);
}
#pragma GCC visibility pop

#define CUDART_VERSION 13000

using cudaStream_t = struct CUstream_st*;

enum cudaError {
  cudaSuccess = 0,
  cudaErrorInvalidValue = 1,
  cudaErrorMemoryAllocation = 2,
  cudaErrorInvalidConfiguration = 9,
  cudaErrorNotSupported = 801,
  cudaErrorUnknown = 999,
};
using cudaError_t = cudaError;

inline const char* cudaGetErrorName(cudaError_t error) {
  switch (error) {
    case cudaSuccess: return "cudaSuccess";
    case cudaErrorInvalidValue: return "cudaErrorInvalidValue";
    case cudaErrorMemoryAllocation: return "cudaErrorMemoryAllocation";
    case cudaErrorInvalidConfiguration: return "cudaErrorInvalidConfiguration";
    case cudaErrorNotSupported: return "cudaErrorNotSupported";
    default: return "cudaErrorUnknown";
  }
}
inline const char* cudaGetErrorString(cudaError_t error) { return cudaGetErrorName(error); }
inline cudaError_t cudaGetLastError() { return cudaSuccess; }
inline cudaError_t cudaPeekAtLastError() { return cudaSuccess; }
inline cudaError_t cudaStreamSynchronize(cudaStream_t) { return cudaSuccess; }
inline cudaError_t cudaDeviceSynchronize() { return cudaSuccess; }

// The figures are an A100's, as __CUDA_ARCH__ is.
enum cudaDeviceAttr {
  cudaDevAttrMaxThreadsPerBlock,
  cudaDevAttrWarpSize,
  cudaDevAttrMultiProcessorCount,
  cudaDevAttrMaxThreadsPerMultiProcessor,
  cudaDevAttrMaxSharedMemoryPerBlock,
  cudaDevAttrMaxSharedMemoryPerBlockOptin,
  cudaDevAttrComputeCapabilityMajor,
  cudaDevAttrComputeCapabilityMinor,
};
inline cudaError_t cudaGetDevice(int* device) { return *device = 0, cudaSuccess; }
inline cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int) {
  const int values[] = {1024, 32, 108, 2048, 48 << 10, 163 << 10, 8, 0};
  return *value = values[attribute], cudaSuccess;
}

enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize, cudaFuncAttributePreferredSharedMemoryCarveout };
template <class Kernel> cudaError_t cudaFuncSetAttribute(Kernel*, cudaFuncAttribute attribute, int value) {
  if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) portproof_allow_shared(value);
  return cudaSuccess;
}

template <class T> cudaError_t cudaMallocAsync(T** memory, size_t bytes, cudaStream_t) {
  *memory = static_cast<T*>(portproof_malloc(bytes));
  return *memory || !bytes ? cudaSuccess : cudaErrorMemoryAllocation;
}
template <class T> cudaError_t cudaMalloc(T** memory, size_t bytes) { return cudaMallocAsync(memory, bytes, nullptr); }
inline cudaError_t cudaFreeAsync(void* memory, cudaStream_t) { return portproof_free(memory), cudaSuccess; }
inline cudaError_t cudaFree(void* memory) { return cudaFreeAsync(memory, nullptr); }

inline cudaError_t cudaMemsetAsync(void* to, int byte, size_t bytes, cudaStream_t = nullptr) {
  portproof_transfer("cudaMemset", to, bytes, 1, true);
  return __builtin_memset(to, byte, bytes), cudaSuccess;
}
inline cudaError_t cudaMemset(void* to, int byte, size_t bytes) { return cudaMemsetAsync(to, byte, bytes); }

// Bit 0 is set where the target is on the device, and bit 1 where the source is.
enum cudaMemcpyKind {
  cudaMemcpyHostToHost,
  cudaMemcpyHostToDevice,
  cudaMemcpyDeviceToHost,
  cudaMemcpyDeviceToDevice,
  cudaMemcpyDefault,
};
inline cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind kind,
                                   cudaStream_t = nullptr) {
  portproof_transfer("cudaMemcpy", from, bytes, kind == cudaMemcpyDefault ? 2 : kind >> 1, false);
  portproof_transfer("cudaMemcpy", to, bytes, kind == cudaMemcpyDefault ? 2 : kind & 1, true);
  return __builtin_memmove(to, from, bytes), cudaSuccess;
}
inline cudaError_t cudaMemcpy(void* to, const void* from, size_t bytes, cudaMemcpyKind kind) {
  return cudaMemcpyAsync(to, from, bytes, kind);
}

namespace portproof {

// source.py turns `kernel<<<grid, block>>>(a, b)` into
// `Launcher{"kernel", [&](auto... x) { kernel(x...); }}.on(grid, block)(a, b)`.
template <class Body> struct Launcher {
  const char* name;
  Body body;

  __forceinline__ auto on(dim3 grid, dim3 block, size_t shared_bytes = 0, cudaStream_t = nullptr) const {
    return [=, *this](auto... arguments) __attribute__((always_inline)) {
      auto thread = [&]() __attribute__((no_sanitize("thread"))) { body(arguments...); };
      const auto run = [](void** at) { (*reinterpret_cast<decltype(thread)*>(at))(); };
      const unsigned shape[] = {grid.x, grid.y, grid.z, block.x, block.y, block.z};
      portproof_launch_from_host(name, run, reinterpret_cast<void**>(&thread), shape, shared_bytes);
    };
  }
};
template <class Body> Launcher(const char*, Body) -> Launcher<Body>;

}  // namespace portproof
