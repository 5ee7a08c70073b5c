// The emulator's entry points: for Python, for the CUDA built-ins, and for the compiler.
//
// Kernels are compiled with -fsanitize=thread and parts of -fsanitize=undefined, but linked with
// this file in place of the sanitizers' libraries. So the compiler announces each memory access
// here, where CUDA's rules are applied to it.

#include "host.h"
#include "memory.h"
#include "random.h"
#include "scheduler.h"
#include "state.h"

namespace {

int attempt(Launch* requested, void (*run)()) {
  launch = requested;
  passed.assign(launch->buffers, launch->buffers + launch->buffer_count);
  const int status = _setjmp(abandon);
  if (status == kFinished) run();
  close_regions();
  passed.clear();
  return status;
}

inline void watch(const void* address, size_t bytes, Access access, void* site) {
  current ? check(address, bytes, access, site) : check_host(uintptr_t(address), bytes, access, site);
}

}  // namespace

extern "C" {

// build.py moves the file's initialisers here, from where the loader would run them.
extern __attribute__((weak, visibility("hidden"))) void (*__start_portproof_initialisers[])(),
    (*__stop_portproof_initialisers[])();

// These three return a Status, with the launch's findings filled in.

__attribute__((visibility("default"))) int portproof_initialise(Launch* requested) {
  static bool is_done;  // A library that is loaded twice is one library.
  return attempt(requested, [] {
    for (auto* at = __start_portproof_initialisers; !is_done && at != __stop_portproof_initialisers; ++at) (*at)();
    is_done = true;
  });
}

__attribute__((visibility("default"))) int portproof_launch(Launch* requested) { return attempt(requested, run_grid); }

__attribute__((visibility("default"))) int portproof_host(Launch* requested) {
  return attempt(requested, [] { launch->kernel(launch->parameters); });
}

// These stand where the file has what the emulator lacks, and for functions that it never defines.

void portproof_lacks(const char* feature) { give_up(kLacking, feature, CALLER); }

void portproof_undefined(const char* function, void* site) { give_up(kUndefined, function, site); }

// No destructor runs as the process ends, when there is no call to give up.
int __wrap___cxa_atexit(void (*)(void*), void*, void*) { return 0; }

// CUDA's runtime: see include/portproof/runtime_api.h.

void portproof_launch_from_host(const char* name, void (*kernel)(void**), void** at, const unsigned* shape,
                                size_t shared_bytes) {
  launch->launched = name;
  launch->kernel = kernel;
  launch->parameters = at;
  launch->grid = {shape[0], shape[1], shape[2]};
  launch->block = {shape[3], shape[4], shape[5]};
  launch->shared_bytes = shared_bytes;
  check_shape(CALLER);
  run_grid();
  launch->launched = nullptr;
  for_device_memory([](Buffer& buffer) { buffer.poison = -1; });
}

void portproof_allow_shared(size_t bytes) { allowed_shared_bytes = std::max(allowed_shared_bytes, bytes); }

void* portproof_malloc(size_t bytes) { return allocate(bytes); }

void portproof_free(void* memory) { release(memory, CALLER); }

void portproof_transfer(const char* function, const void* address, size_t bytes, int side, bool writes) {
  check_transfer(function, uintptr_t(address), bytes, Side(side), writes, CALLER);
}

// The built-ins: see include/portproof/threads.h.

void portproof_bounds(int most_threads) {
  const int count = blockDim.x * blockDim.y * blockDim.z;
  if (count <= most_threads) return;
  current = nullptr;
  report(CALLER, "it cannot be launched: its __launch_bounds__ allow %d threads, not %d", most_threads, count);
}

int portproof_lane() { return current->id % kWarp; }

int portproof_barrier(int site, int vote, int* arrivals) {
  current->barrier_site = site;
  current->offered = vote;
  wait(Thread::kAtBarrier, CALLER);
  if (arrivals) *arrivals = barrier_arrivals;
  return barrier_votes;
}

unsigned portproof_warp_sync(unsigned mask, uint64_t value) {
  if (!(mask >> portproof_lane() & 1)) report(CALLER, "is not in the mask 0x%08x of its own warp sync", mask);
  current->mask = mask;
  current->offered = value;
  wait(Thread::kAtWarpSync, CALLER);
  return current->mask;
}

// A lane that took no part has an undefined value, which is harmless until it is used.
uint64_t portproof_lane_value(int lane) {
  return current->mask >> lane & 1 ? exchanged[lane] : 0x7FF7A5A57FF7A5A5;
}

unsigned portproof_lanes_with(uint64_t value) {
  unsigned lanes = 0;
  for (int i = 0; i < kWarp; ++i) lanes |= unsigned(exchanged[i] == value) << i;
  return lanes & current->mask;
}

void portproof_atomic_load(const void* address, void* value, size_t bytes) {
  // A thread that spins on an atomic must let the one that it waits for run.
  if (++current->atomics % 256 == 0) wait(Thread::kReady, CALLER);
  if (uintptr_t(address) % bytes) report(CALLER, "makes a misaligned atomic access of %zu bytes", bytes);
  used_atomics = true;
  check(address, bytes, kAtomic, CALLER);
  memcpy(value, address, bytes);
}

void portproof_atomic_store(void* address, const void* value, size_t bytes) { memcpy(address, value, bytes); }

void portproof_fence() { used_fence = true; }

void portproof_trap() { report(CALLER, "calls __trap()"); }

void portproof_xorwow_skip(uint32_t* words, uint64_t steps, int doublings) { skip(words, steps, doublings); }

void* portproof_memcpy(void* to, const void* from, size_t bytes) {
  watch(from, bytes, kRead, CALLER);
  watch(to, bytes, kWrite, CALLER);
  return memmove(to, from, bytes);
}

void* portproof_memset(void* to, int byte, size_t bytes) {
  watch(to, bytes, kWrite, CALLER);
  return memset(to, byte, bytes);
}

void __wrap___assert_fail(const char* condition, const char*, unsigned, const char*) {
  report(CALLER, "fails the assertion %s", condition);
}

// The compiler's hooks.

#define HOOK(name, bytes, access) \
  void __tsan_##name(void* at) { watch(at, bytes, access, CALLER); }
#define HOOKS(bytes) HOOK(read##bytes, bytes, kRead) HOOK(write##bytes, bytes, kWrite)
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16)

void __tsan_read_range(void* at, size_t bytes) { watch(at, bytes, kRead, CALLER); }
void __tsan_write_range(void* at, size_t bytes) { watch(at, bytes, kWrite, CALLER); }
void __tsan_init() {}

// Host code has these from the standard library: virtual functions, statics and shared pointers.
void __tsan_vptr_update(void**, void*) {}
void __tsan_atomic_thread_fence(int) {}
#define ATOMIC_HOOKS(bits, T)                                                 \
  T __tsan_atomic##bits##_load(const T* at, int) { return *at; }              \
  void __tsan_atomic##bits##_store(T* at, T value, int) { *at = value; }      \
  T __tsan_atomic##bits##_fetch_add(T* at, T by, int) { return (*at += by) - by; }
ATOMIC_HOOKS(8, uint8_t) ATOMIC_HOOKS(32, uint32_t) ATOMIC_HOOKS(64, uint64_t)

struct SourceLocation {
  const char* file;
  uint32_t line, column;
};

struct TypeName {
  uint16_t kind, info;
  char text[1];
};

struct TypeCheck {
  SourceLocation where;
  const TypeName* type;
  unsigned char log_alignment;
};

void __ubsan_handle_type_mismatch_v1(const TypeCheck* data, uintptr_t at) {
  const unsigned alignment = 1u << data->log_alignment;
  report(CALLER, "makes a misaligned access: %s needs a multiple of %u, and the address is %u past one",
         data->type->text, alignment, unsigned(at % alignment));
}

void __ubsan_handle_out_of_bounds(const TypeCheck* data, uintptr_t index) {
  report(CALLER, "goes out of bounds, with index %d into %s", int(index), data->type->text);
}

void __ubsan_handle_divrem_overflow(void*, uintptr_t, uintptr_t) { report(CALLER, "divides an integer by zero"); }

}  // extern "C"
