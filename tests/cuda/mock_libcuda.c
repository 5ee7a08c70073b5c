// A stand-in for NVIDIA's driver, with just what the launcher calls. It is strict about the order
// of those calls, and hands each launch to the test.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <string.h>

enum { SUCCESS = 0, INVALID_VALUE = 1, NOT_INITIALIZED = 3, INVALID_IMAGE = 200, INVALID_CONTEXT = 201 };

typedef struct {
  char name[256];
  int shared_limit;
} Function;

// Set by the test.
int (*mock_launch)(const char* kernel, const unsigned* shape, void* stream, void** parameters);
int mock_load_status;

static int initialised, primary;
static void* current;
static Function functions[256];
static int function_count;

int cuInit(unsigned flags) { return initialised = 1, flags ? INVALID_VALUE : SUCCESS; }
int cuDriverGetVersion(int* version) { return *version = 13000, SUCCESS; }
int cuDeviceGet(int* device, int ordinal) { return *device = ordinal, initialised ? SUCCESS : NOT_INITIALIZED; }
int cuDevicePrimaryCtxRetain(void** context, int device) { return *context = &primary, device; }
int cuCtxSetCurrent(void* context) { return current = context, SUCCESS; }

int cuModuleLoadData(void** module, const void* image) {
  const uint16_t cuda_machine = 190;
  if (current != &primary) return INVALID_CONTEXT;
  if (memcmp(image, "\177ELF", 4) || memcmp((const char*)image + 18, &cuda_machine, 2)) return INVALID_IMAGE;
  *module = functions;
  return mock_load_status;
}

int cuModuleGetFunction(Function** function, void* module, const char* name) {
  if (module != functions) return INVALID_VALUE;
  *function = &functions[function_count++];
  strncpy((*function)->name, name, sizeof(*function)->name - 1);
  (*function)->shared_limit = 48 << 10;
  return SUCCESS;
}

int cuFuncSetAttribute(Function* function, int attribute, int value) {
  const int max_dynamic_shared_size_bytes = 8;
  function->shared_limit = value;
  return attribute == max_dynamic_shared_size_bytes ? SUCCESS : INVALID_VALUE;
}

int cuLaunchKernel(Function* function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                   unsigned shared_bytes, void* stream, void** parameters, void** extra) {
  const unsigned shape[] = {gx, gy, gz, bx, by, bz, shared_bytes};
  if (extra || shared_bytes > (unsigned)function->shared_limit) return INVALID_VALUE;
  return mock_launch(function->name, shape, stream, parameters);
}

int cuGetProcAddress_v2(const char* name, void** found, int version, uint64_t flags, int* status) {
  (void)version, (void)flags;
  *found = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  if (status) *status = !*found;
  return SUCCESS;
}
