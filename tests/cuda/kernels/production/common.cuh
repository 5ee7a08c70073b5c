// What an engine's common header brings to every kernel, needed or not.
#pragma once

#include <cublasLt.h>
#include <cuda.h>
#include <cuda_fp16.h>
#include <curand_kernel.h>

#include <cstdint>
#include <stdexcept>
#include <string>

namespace engine {

// Other files of the engine define these.
class EngineError : public std::runtime_error {
 public:
  EngineError(const char* file, int line, const std::string& message);
  ~EngineError() override;
};
void logLaunch(const char* kernel, int blocks);
extern "C" int engineDeviceCount();

struct Context {
  Context() : blas(nullptr), verbose(false) {}
  cublasLtHandle_t blas;
  CUcontext driver = nullptr;
  bool verbose;
};

template <class T> struct DataTypeOf {
  static constexpr cudaDataType_t value = CUDA_R_32F;
};

inline const char* describe(cublasStatus_t status) {
  switch (status) {
    case CUBLAS_STATUS_SUCCESS: return "success";
    default: return "failure";
  }
}

class Driver {
 public:
  CUresult load(CUmodule* module, const void* image) const;
  void require(CUresult result) const {
    if (result != CUDA_SUCCESS) throw EngineError(__FILE__, __LINE__, "the driver failed");
  }
};

__device__ inline void prefetch(const void* global, unsigned shared) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;\n" ::"r"(shared), "l"(global));
}

__device__ inline unsigned bitField(unsigned word, unsigned start, unsigned length) {
  unsigned field;
  asm("bfe.u32 %0, %1, %2, %3;" : "=r"(field) : "r"(word), "r"(start), "r"(length));
  return field;
}

__device__ inline half2 clampMagnitude(half2 value, half2 least, half2 most) {
  return __hmin2(__hmax2(__habs2(value), least), most);
}

}  // namespace engine
