// A stand-in for CUDA's runtime, with just what nvcc's code for `<<< >>>` calls. NVIDIA's own takes
// private tables from the driver, so it cannot run on mock_libcuda.c. This one launches there.

#include <stddef.h>

typedef struct {
  unsigned x, y, z;
} dim3;

void* mock_function(const char* name);
int cuLaunchKernel(void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, void*, void**, void**);

static struct {
  const void* stub;
  const char* name;
} kernels[256];
static int kernel_count, last_error;
static struct {
  dim3 grid, block;
  size_t shared_bytes;
  void* stream;
} pushed;

void** __cudaRegisterFatBinary(void* binary) { return binary; }
void __cudaRegisterFatBinaryEnd(void) {}
void __cudaUnregisterFatBinary(void) {}
void __cudaRegisterVar(void) {}
char __cudaInitModule(void) { return 1; }

void __cudaRegisterFunction(void** binary, const void* stub, char* unused, const char* name) {
  kernels[kernel_count].stub = stub;
  kernels[kernel_count++].name = name;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes, void* stream) {
  pushed.grid = grid, pushed.block = block, pushed.shared_bytes = shared_bytes, pushed.stream = stream;
  return 0;
}

int __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes, void** stream) {
  *grid = pushed.grid, *block = pushed.block, *shared_bytes = pushed.shared_bytes, *stream = pushed.stream;
  return 0;
}

int __cudaGetKernel(const void** kernel, const void* stub) { return *kernel = stub, 0; }

int cudaGetFuncBySymbol(void** function, const void* stub) {
  *function = NULL;
  for (int i = 0; i < kernel_count; ++i) {
    if (kernels[i].stub == stub) *function = mock_function(kernels[i].name);
  }
  return !*function;
}

int __cudaLaunchKernel(const void* stub, dim3 grid, dim3 block, void** parameters, size_t shared_bytes, void* stream) {
  void* function;
  if ((last_error = cudaGetFuncBySymbol(&function, stub))) return last_error;
  return last_error = cuLaunchKernel(function, grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, stream,
                                     parameters, NULL);
}

int cudaFree(void* memory) { return memory != NULL; }

int cudaGetLastError(void) {
  const int error = last_error;
  return last_error = 0, error;
}

const char* cudaGetErrorName(int error) { return error == 700 ? "cudaErrorIllegalAddress" : "cudaErrorUnknown"; }
