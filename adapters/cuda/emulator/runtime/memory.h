// Judges each load and store of a kernel: its bounds, whether it reads what nobody wrote, and
// whether a barrier separates it from other threads' accesses to the same place.
#pragma once

#include <stdlib.h>
#include <string.h>

#include <vector>

#include "state.h"

namespace {

constexpr int kSharedPoison = 0xFF;
// Larger outputs get their bounds checked and no more, since a Cell has 24 bytes.
constexpr uint64_t kMaxTrackedItems = 1 << 20;

enum Access { kRead, kWrite, kAtomic };
const char* const kVerbs[] = {"reads", "writes", "atomically updates"};

struct Stamp {
  uint32_t time;  // 0 for never.
  uint16_t thread;
  bool atomic;
};

// The history of one element: its last write, and two reads that nothing has ordered yet.
struct Cell {
  Stamp write, reads[2];
};

struct Region : Buffer {
  int item_shift;
  Cell* cells;
  bool holds(uintptr_t at, size_t bytes) const { return at - begin < size && bytes <= size - (at - begin); }
};

// Threads may store the same value to one place. Hooks run before the store, so the values are
// compared once the thread pauses.
struct Overwrite {
  const Region* region;
  uintptr_t at;
  uint64_t before;
  Stamp other;
  void* site;
};

// What Python passed, and what host code has from cudaMalloc, which it may keep for later calls.
std::vector<Buffer> passed, allocated;
std::vector<Region> regions;
std::vector<Overwrite> overwrites;
Region* region_at_site[256];

void open_regions() {
  std::vector<Buffer> buffers = passed;
  buffers.insert(buffers.end(), allocated.begin(), allocated.end());
  if (launch->shared_bytes) buffers.push_back({"dynamic shared memory", 0, launch->shared_bytes, Buffer::kShared, 1, -1});
  for (const Buffer& buffer : buffers) {
    Region region{buffer, __builtin_ctz(buffer.item_size), nullptr};
    if (region.kind >= Buffer::kShared) region.begin += uintptr_t(portproof_dynamic_shared);
    const uint64_t items = region.size >> region.item_shift;
    if ((region.kind == Buffer::kOutput || region.kind == Buffer::kShared) && items <= kMaxTrackedItems) {
      region.cells = static_cast<Cell*>(calloc(items, sizeof(Cell)));
    }
    regions.push_back(region);
  }
  memset(region_at_site, 0, sizeof region_at_site);
}

void close_regions() {
  for (Region& region : regions) free(region.cells);
  regions.clear();
  overwrites.clear();
  current = nullptr;
}

void poison_shared_memory() {
  for (Region& region : regions) {
    if (region.kind == Buffer::kShared) memset(reinterpret_cast<void*>(region.begin), kSharedPoison, region.size);
  }
}

[[noreturn]] void report_stray(uintptr_t at, size_t bytes, Access access, void* site) {
  const Region* nearest = nullptr;
  uint64_t least = 1 << 20;
  for (const Region& region : regions) {
    const uint64_t end = region.begin + region.size;
    const uint64_t distance = at < region.begin ? region.begin - at : at > end ? at - end : 0;
    if (distance < least) nearest = &region, least = distance;
  }
  if (!nearest) report(site, "%s %zu bytes out of bounds, far from every buffer", kVerbs[access], bytes);
  report(site, "%s %zu bytes out of bounds, at byte %lld of %s, which has %llu", kVerbs[access], bytes,
         (long long)(at - nearest->begin), nearest->name, (unsigned long long)nearest->size);
}

[[noreturn]] void report_race(const Region& region, uintptr_t at, Access access, Stamp other, const char* did,
                              void* site) {
  const unsigned long long byte = at - region.begin;
  if (other.time < block_started) {
    report(site, "%s byte %llu of %s, which another block %s: a race between blocks", kVerbs[access], byte,
           region.name, did);
  }
  report(site, "%s byte %llu of %s, which thread %d %s with no barrier between: a race", kVerbs[access], byte,
         region.name, other.thread, did);
}

// Whether an earlier access is certain to come before what the current thread does now. Fences
// and atomics can order accesses in ways that are not followed here, so they get the benefit.
inline bool ordered(const Region& region, Stamp earlier) {
  if (earlier.time < block_started) return !earlier.time || region.kind == Buffer::kShared || used_fence;
  if (earlier.time < barrier_passed || earlier.thread == current->id) return true;
  if (used_fence && used_atomics) return true;
  return earlier.thread / kWarp == current->id / kWarp && earlier.time < current->warp_synced &&
         earlier.time < threads[earlier.thread].warp_synced;
}

bool unwritten(const Region& region, const Cell& cell, uintptr_t at) {
  if (region.kind == Buffer::kShared) return cell.write.time < block_started;
  if (cell.write.time) return false;
  for (int i = 0; i < region.item_size; ++i) {
    if (reinterpret_cast<uint8_t*>(at)[i] != region.poison) return false;
  }
  return true;
}

void track(Region& region, uintptr_t at, size_t bytes, Access access, void* site) {
  Cell* cell = region.cells + ((at - region.begin) >> region.item_shift);
  if ((at | bytes) & (region.item_size - 1)) {
    region.poison = -1;  // Threads may share an element byte by byte; a Cell cannot follow that.
    return;
  }
  const Stamp mine{now, uint16_t(current->id), access == kAtomic};
  for (uintptr_t item = at; item < at + bytes; item += region.item_size, ++cell) {
    // A struct's padding is never written, so a wide read is judged by its start.
    if (access != kWrite && (item == at || bytes <= 4) && unwritten(region, *cell, item)) {
      report(site, "%s byte %llu of %s, which is uninitialised: nothing wrote it, or a barrier is missing",
             kVerbs[access], (unsigned long long)(item - region.begin), region.name);
    }
    if (!(mine.atomic && cell->write.atomic) && !ordered(region, cell->write)) {
      if (access != kWrite || region.item_size > 8) report_race(region, item, access, cell->write, "wrote", site);
      overwrites.push_back({&region, item, 0, cell->write, site});
      memcpy(&overwrites.back().before, reinterpret_cast<void*>(item), region.item_size);
    }
    if (access == kRead) {
      cell->reads[!ordered(region, cell->reads[0])] = mine;
      continue;
    }
    for (Stamp read : cell->reads) {
      if (!ordered(region, read)) report_race(region, item, access, read, "read", site);
    }
    cell->write = mine;
  }
}

void settle_overwrites() {
  for (const Overwrite& write : overwrites) {
    if (memcmp(&write.before, reinterpret_cast<void*>(write.at), write.region->item_size)) {
      report_race(*write.region, write.at, kWrite, write.other, "gave another value", write.site);
    }
  }
  overwrites.clear();
}

Region* find_region(uintptr_t at, size_t bytes, Access access, void* site) {
  for (Region& region : regions) {
    if (region.holds(at, bytes)) return &region;
  }
  if (at < uintptr_t(__ehdr_start) || at >= uintptr_t(_end)) report_stray(at, bytes, access, site);
  return nullptr;
}

inline void check(const void* address, size_t bytes, Access access, void* site) {
  const uintptr_t at = uintptr_t(address);
  if (at - current->stack < kStackBytes || !bytes) return;
  Region*& region = region_at_site[uintptr_t(site) % 256];
  if (!region || !region->holds(at, bytes)) region = find_region(at, bytes, access, site);
  if (!region) return;
  if (region->kind == Buffer::kInput && access != kRead) {
    report(site, "%s byte %llu of %s, which is an input", kVerbs[access],
           (unsigned long long)(at - region->begin), region->name);
  }
  if (region->kind < Buffer::kShared) {
    (access == kRead ? launch->traffic.bytes_read : launch->traffic.bytes_written) += bytes;
    current->chain.global += access != kWrite;
  } else {
    current->chain.shared += access != kWrite;
  }
  if (region->cells) track(*region, at, bytes, access, site);
}

}  // namespace
