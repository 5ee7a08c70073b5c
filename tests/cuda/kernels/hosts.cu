// Host functions: correct ones, and then one fault each.

#include <cuda_runtime.h>

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace engine {

template <class T> __global__ void add(const T* in, T* out, int count, T by) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = in[i] + by;
}

__global__ void __launch_bounds__(64) mirror(const int* in, int* out) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = tile[blockDim.x - 1 - threadIdx.x];
}

// out = in + 3, reversed. It returns the blocks of its first launch.
size_t chain(const int* in, int* out, int count, cudaStream_t stream) {
  if (count > 64) throw std::invalid_argument("too many: " + std::to_string(count));
  static const auto steps = std::make_shared<std::vector<int>>(std::vector<int>{1, 2});
  int* scratch;
  cudaMallocAsync(&scratch, count * sizeof(int), stream);
  cudaMemsetAsync(scratch, 0, count * sizeof(int), stream);
  const size_t blocks = (count + 15) / 16;
  add<<<blocks, 16, 0, stream>>>(in, scratch, count, (*steps)[0]);
  const auto kernel = &add<int>;
  if (count > 0) ::engine::add<int>
      <<<dim3(1), count >> 0, 0, stream>>>(scratch, scratch, count, 0);
  (*kernel)<<<1, count, 0, stream>>>(scratch, scratch, count, steps->back());
  cudaFuncSetAttribute(mirror, cudaFuncAttributeMaxDynamicSharedMemorySize, 60000);
  mirror<<<1, count, 60000, stream>>>(scratch, out);
  cudaFreeAsync(scratch, stream);
  return blocks;
}

cudaError_t copy(const int* in, int* out, int count) {
  if (count < 0) return cudaErrorInvalidValue;
  return cudaMemcpyAsync(out, in, count * sizeof(int), cudaMemcpyDeviceToDevice);
}

void faulty(const int* in, int* out, int fault) {
  switch (fault) {
    case 0: return add<<<1, 65>>>(in, out, 65, 0);
    case 1: return add<<<0, 64>>>(in, out, 64, 0);
    case 2: return add<<<1, dim3(64, 32)>>>(in, out, 64, 0);
    case 3: return mirror<<<1, 128, 512>>>(in, out);
    case 4: return mirror<<<1, 64, 100000>>>(in, out);
    case 5: return mirror<<<1, 64, 128>>>(in, out);
    case 6: return add<<<in[1], 64>>>(in, out, 64, 0);
    case 7: return void(cudaMemsetAsync(out, 0, 65 * sizeof(int)));
    case 8: return void(cudaMemset(const_cast<int*>(in), 0, 4));
    case 9: return void(cudaMemcpy(out, in, 4, cudaMemcpyHostToDevice));
    case 10: return add<<<1, 1>>>(&fault, out, 1, 0);
    case 11: return void(cudaFree(out));
  }
}

}  // namespace engine
