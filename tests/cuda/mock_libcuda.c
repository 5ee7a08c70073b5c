// A stand-in for NVIDIA's driver, with just what the launcher calls. It has two GPUs, is strict
// about the order of those calls and about whose context is current, and hands each launch to the test.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, INVALID_VALUE = 1, NOT_INITIALIZED = 3, INVALID_DEVICE = 101 };
enum { INVALID_IMAGE = 200, INVALID_CONTEXT = 201, INVALID_HANDLE = 400 };
enum { DEVICES = 2 };

typedef struct {
  char name[256];
  int shared_limit;
  int* context;
} Function;

// Set by the test. Without it, a launch does nothing.
int (*mock_launch)(const char* kernel, const unsigned* shape, void* stream, void** parameters);
int mock_load_status;

// A context is a pointer to its device's number, and so is a module.
static int initialised, primary[DEVICES] = {0, 1};
static int* stack[8];
static int depth;
static Function functions[1024];
static int function_count;

int cuInit(unsigned flags) { return initialised = 1, flags ? INVALID_VALUE : SUCCESS; }
int cuDriverGetVersion(int* version) { return *version = 13000, SUCCESS; }

// CUDA_VISIBLE_DEVICES may name one of them, or none.
int cuDeviceGet(int* device, int ordinal) {
  const char* shown = getenv("CUDA_VISIBLE_DEVICES");
  *device = !shown ? ordinal : *shown && !ordinal ? atoi(shown) : DEVICES;
  return !initialised ? NOT_INITIALIZED : *device < DEVICES ? SUCCESS : INVALID_DEVICE;
}

int cuDeviceGetName(char* name, int size, int device) { return snprintf(name, size, "Mock %d", device), SUCCESS; }
int cuDevicePrimaryCtxRetain(void** context, int device) { return *context = &primary[device], SUCCESS; }
int cuCtxPushCurrent(void* context) { return depth == 7 ? INVALID_VALUE : (stack[++depth] = context, SUCCESS); }
int cuCtxPopCurrent(void** context) { return depth ? (*context = stack[depth--], SUCCESS) : INVALID_CONTEXT; }

// For the test: the current context's device, or -1.
int mock_device(void) { return depth ? *stack[depth] : -1; }

int cuModuleLoadData(void** module, const void* image) {
  const uint16_t cuda_machine = 190;
  if (!depth) return INVALID_CONTEXT;
  if (memcmp(image, "\177ELF", 4) || memcmp((const char*)image + 18, &cuda_machine, 2)) return INVALID_IMAGE;
  *module = stack[depth];
  return mock_load_status;
}

int cuModuleGetFunction(Function** function, void* module, const char* name) {
  if (module != stack[depth]) return INVALID_HANDLE;
  *function = &functions[function_count++];
  (*function)->context = module;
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
  if (function->context != stack[depth]) return INVALID_HANDLE;
  return mock_launch ? mock_launch(function->name, shape, stream, parameters) : SUCCESS;
}

// For mock_libcudart.c: a kernel of the current context.
Function* mock_function(const char* name) {
  Function* function = NULL;
  return depth && !cuModuleGetFunction(&function, stack[depth], name) ? function : NULL;
}

int cuGetProcAddress_v2(const char* name, void** found, int version, uint64_t flags, int* status) {
  (void)version, (void)flags;
  *found = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  if (status) *status = !*found;
  return SUCCESS;
}
