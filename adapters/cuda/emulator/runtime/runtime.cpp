// The emulator's entry points: for Python, for the CUDA built-ins, and for the compiler.
//
// Kernels are compiled with -fsanitize=thread and parts of -fsanitize=undefined, but linked with
// this file in place of the sanitizers' libraries. So the compiler announces each memory access
// here, where CUDA's rules are applied to it.

#include "memory.h"
#include "scheduler.h"
#include "state.h"

extern "C" {

// Returns 0, or 1 with the finding filled in.
__attribute__((visibility("default"))) int portproof_launch(Launch* requested) {
  launch = requested;
  open_regions();
  if (_setjmp(abandon)) {
    close_regions();
    return 1;
  }
  run_grid();
  close_regions();
  current = nullptr;
  return 0;
}

// The built-ins: see include/portproof/threads.h.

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

void* portproof_memcpy(void* to, const void* from, size_t bytes) {
  check(from, bytes, kRead, CALLER);
  check(to, bytes, kWrite, CALLER);
  return memmove(to, from, bytes);
}

void* portproof_memset(void* to, int byte, size_t bytes) {
  check(to, bytes, kWrite, CALLER);
  return memset(to, byte, bytes);
}

void __wrap___assert_fail(const char* condition, const char*, unsigned, const char*) {
  report(CALLER, "fails the assertion %s", condition);
}

// The compiler's hooks. `current` is null while the library's static initialisers run.

#define HOOK(name, bytes, access) \
  void __tsan_##name(void* at) { if (current) check(at, bytes, access, CALLER); }
#define HOOKS(bytes) HOOK(read##bytes, bytes, kRead) HOOK(write##bytes, bytes, kWrite)
HOOKS(1) HOOKS(2) HOOKS(4) HOOKS(8) HOOKS(16)

void __tsan_read_range(void* at, size_t bytes) { if (current) check(at, bytes, kRead, CALLER); }
void __tsan_write_range(void* at, size_t bytes) { if (current) check(at, bytes, kWrite, CALLER); }
void __tsan_init() {}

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
