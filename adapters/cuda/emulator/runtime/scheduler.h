// Runs the threads of a block as fibers, each until it ends or must wait for others.
#pragma once

#include <sys/mman.h>
#include <ucontext.h>

#include "memory.h"
#include "state.h"

namespace {

jmp_buf scheduler;
uint64_t exchanged[kWarp];  // What the lanes of the running warp offered at their last sync.
int barrier_votes, barrier_arrivals;
Chain block_chain, grid_chain;

[[noreturn]] void leave(Thread::State state) {
  settle_overwrites();
  current->state = state;
  _longjmp(scheduler, 1);
}

void wait(Thread::State state, void* site) {
  current->waiting_at = site;
  if (!_setjmp(current->resume)) leave(state);
}

// swapcontext makes a system call, so it only puts each fiber on its stack, once. This frame then
// stays there, and every later thread starts with a jump into it.
void fiber() {
  if (!_setjmp(current->start)) _longjmp(scheduler, 1);
  launch->kernel(launch->parameters);
  leave(Thread::kDone);
}

void make_fiber(Thread& thread) {
  constexpr size_t kGuardBytes = 64 << 10;
  current = &thread;
  char* memory = static_cast<char*>(
      mmap(nullptr, kGuardBytes + kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (memory == MAP_FAILED) report(nullptr, "got no memory for its stack");
  mprotect(memory, kGuardBytes, PROT_NONE);
  thread.stack = uintptr_t(memory + kGuardBytes);
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = memory + kGuardBytes;
  context.uc_stack.ss_size = kStackBytes - thread.id % 64 * 320;  // Spreads them over the cache's sets.
  makecontext(&context, fiber, 0);
  if (!_setjmp(scheduler)) setcontext(&context);
}

void resume(Thread& thread) {
  current = &thread;
  threadIdx = thread.index;
  if (!_setjmp(scheduler)) _longjmp(thread.state == Thread::kNew ? thread.start : thread.resume, 1);
}

// Releases each group of lanes that is complete. Lanes that have exited are not waited for.
bool release_warp_syncs(Thread* lanes, int count) {
  unsigned alive = 0;
  for (int i = 0; i < count; ++i) alive |= unsigned(lanes[i].state != Thread::kDone) << i;
  bool released = false;
  for (int first = 0; first < count; ++first) {
    if (lanes[first].state != Thread::kAtWarpSync) continue;
    const unsigned mask = lanes[first].mask;
    unsigned arrived = 0;
    for (int i = 0; i < count; ++i) {
      arrived |= unsigned(lanes[i].state == Thread::kAtWarpSync && lanes[i].mask == mask) << i;
    }
    if (arrived != (mask & alive)) continue;
    ++now;
    Chain longest{};
    for (int i = 0; i < count; ++i) {
      if (arrived >> i & 1) longest.wait_for(lanes[i].chain);
    }
    for (int i = 0; i < count; ++i) {
      if (!(arrived >> i & 1)) continue;
      lanes[i].chain = longest;
      exchanged[i] = lanes[i].offered;
      lanes[i].mask = arrived;
      lanes[i].warp_synced = now;
      lanes[i].state = Thread::kReady;
    }
    released = true;
  }
  return released;
}

// Runs a warp until no lane can go on. Returns whether a lane only gave way to other warps.
bool run_warp(Thread* lanes, int count) {
  bool gave_way, at_sync;
  do {
    gave_way = at_sync = false;
    for (Thread* lane = lanes; lane < lanes + count; ++lane) {
      if (lane->state <= Thread::kReady) resume(*lane);
      gave_way |= lane->state == Thread::kReady;
      at_sync |= lane->state == Thread::kAtWarpSync;
    }
  } while (at_sync && release_warp_syncs(lanes, count));
  return gave_way;
}

// Releases the block's barrier. Returns false when every thread has exited.
bool release_barrier(int count) {
  const Thread* first = nullptr;
  barrier_votes = barrier_arrivals = 0;
  Chain longest{};
  for (current = threads; current < threads + count; ++current) {
    longest.wait_for(current->chain);
    current->chain = {};
    if (current->state == Thread::kDone) continue;
    if (current->state == Thread::kAtWarpSync) {
      report(current->waiting_at, "waits for ever: not all lanes of its mask 0x%08x reach this warp sync",
             current->mask);
    }
    if (!first) first = current;
    if (current->barrier_site != first->barrier_site) {
      report(current->waiting_at, "waits at a divergent barrier: thread %d is at the __syncthreads of line %d",
             first->id, first->barrier_site);
    }
    barrier_votes += current->offered != 0;
    ++barrier_arrivals;
    current->state = Thread::kReady;
  }
  block_chain.global += longest.global;
  block_chain.shared += longest.shared;
  barrier_passed = ++now;
  return first;
}

void run_block(int count) {
  block_started = barrier_passed = ++now;
  poison_shared_memory();
  for (int i = 0; i < count; ++i) threads[i].state = Thread::kNew;
  block_chain = {};
  bool gave_way;
  do {
    gave_way = false;
    for (int i = 0; i < count; i += kWarp) gave_way |= run_warp(threads + i, std::min(kWarp, count - i));
  } while (gave_way || release_barrier(count));
  grid_chain.wait_for(block_chain);
}

void run_grid() {
  open_regions();
  grid_chain = {};
  gridDim = launch->grid;
  blockDim = launch->block;
  now = 0;
  used_fence = used_atomics = false;
  const int count = blockDim.x * blockDim.y * blockDim.z;
  for (int i = 0; i < count; ++i) {
    Thread& thread = threads[i];
    thread.id = i;
    thread.index = {i % blockDim.x, i / blockDim.x % blockDim.y, i / blockDim.x / blockDim.y};
    thread.warp_synced = thread.atomics = 0;
    thread.chain = {};
    if (!thread.stack) make_fiber(thread);
  }
  for (blockIdx.z = 0; blockIdx.z < gridDim.z; ++blockIdx.z) {
    for (blockIdx.y = 0; blockIdx.y < gridDim.y; ++blockIdx.y) {
      for (blockIdx.x = 0; blockIdx.x < gridDim.x; ++blockIdx.x) run_block(count);
    }
  }
  launch->traffic.global_chain += grid_chain.global;
  launch->traffic.shared_chain += grid_chain.shared;
  close_regions();
}

}  // namespace
