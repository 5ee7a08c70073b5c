// What the scheduler and the memory checks share: the launch, its threads, and how to give up.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#include <algorithm>

struct Index {
  unsigned x, y, z;
};

// Kernels see these as constants, which they are for as long as one thread lives.
extern "C" {
Index threadIdx, blockIdx, blockDim, gridDim;
extern __thread char portproof_dynamic_shared[];
}

// Buffer, Traffic, Finding and Launch are mirrored in library.py.
struct Buffer {
  // kGuard is the flag with which g++ marks a shared variable of class type as constructed.
  enum Kind : int32_t { kInput, kOutput, kShared, kGuard };
  const char* name;
  uintptr_t begin;  // For the last two kinds: relative to portproof_dynamic_shared.
  uint64_t size;
  Kind kind;
  int32_t item_size;
  int32_t poison;  // The byte that fills an output which no launch has had yet, or -1.
};

// What the launches did. A chain is the most loads that had to follow one another in a block, were
// no thread ever to have two under way: so it bounds the dependent ones from above.
struct Traffic {
  uint64_t bytes_read, bytes_written;  // Of global memory.
  uint64_t global_chain, shared_chain;
};

struct Finding {
  uint64_t at;  // An offset into this library, or 0.
  char text[512];
};

// How a call of the runtime ended.
enum Status { kFinished, kFault, kLacking, kUndefined };

struct Launch {
  void (*kernel)(void**);  // Or a host function, whose launches then fill in this and the shape.
  void** parameters;
  Index grid, block;
  const Buffer* buffers;
  int32_t buffer_count;
  Finding ending;
  // The first race, and the first that a store of the value already there made. Neither ends the call.
  Finding race, idle_race;
  uint64_t shared_bytes;
  const char* launched;  // The kernel that a host function is running, or null.
  Traffic traffic;
};

constexpr int kWarp = 32;
constexpr int kMaxThreads = 1024;

struct Chain {
  uint64_t global, shared;
  void wait_for(Chain other) { global = std::max(global, other.global), shared = std::max(shared, other.shared); }
};

struct Thread {
  enum State { kNew, kReady, kAtBarrier, kAtWarpSync, kDone };
  State state;
  int id;
  Index index;
  int barrier_site;
  unsigned mask;         // The lanes it waits for, and then those that came.
  uint64_t offered;      // Its value in a shuffle, a vote or a counting barrier.
  uint32_t warp_synced;  // The clock when it last left a warp-level sync.
  unsigned atomics;
  Chain chain;
  void* waiting_at;
  uintptr_t stack;
  jmp_buf start, resume;
};

// The linker's bounds of this library, which holds string literals and __device__ variables.
extern "C" __attribute__((visibility("hidden"))) char __ehdr_start[], _end[];

namespace {

constexpr uintptr_t kStackBytes = 256 << 10;

Launch* launch;
Thread threads[kMaxThreads];
Thread* current;  // Null in host code.
jmp_buf abandon;

// A clock that ticks at each synchronisation orders the accesses to memory.
uint32_t now, block_started, barrier_passed;
bool used_fence, used_atomics;

uint64_t offset_of(void* site) { return site ? static_cast<char*>(site) - 1 - __ehdr_start : 0; }

// Says who did it, and then what.
__attribute__((format(printf, 3, 4))) void describe(Finding& finding, void* site, const char* format, ...) {
  int used = launch->launched ? snprintf(finding.text, 200, "%.190s: ", launch->launched) : 0;
  if (current) {
    used += snprintf(finding.text + used, 100, "thread %d of block (%u, %u, %u) ", current->id, blockIdx.x,
                     blockIdx.y, blockIdx.z);
  }
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(finding.text + used, sizeof finding.text - used, format, arguments);
  va_end(arguments);
  finding.at = offset_of(site);
}

template <class... Values> [[noreturn]] void report(void* site, const char* format, Values... values) {
  describe(launch->ending, site, format, values...);
  _longjmp(abandon, kFault);
}

// Ends the call with no verdict on it.
[[noreturn]] void give_up(Status status, const char* name, void* site) {
  snprintf(launch->ending.text, sizeof launch->ending.text, "%s", name);
  launch->ending.at = offset_of(site);
  _longjmp(abandon, status);
}

}  // namespace

#define CALLER __builtin_return_address(0)
