// Judges each load and store of a kernel: its bounds, whether it reads what nobody wrote, and
// whether a barrier separates it from other threads' accesses to the same place.
#pragma once

#include <stdlib.h>
#include <string.h>

#include <vector>

#include "state.h"

namespace {

constexpr int kSharedPoison = 0xFF;
// Larger outputs get their bounds checked and no more, since a Cell has 32 bytes.
constexpr uint64_t kMaxTrackedItems = 1 << 20;

enum Access { kRead, kWrite, kAtomic };
const char* const kVerbs[] = {"reads", "writes", "atomically updates"};

struct Stamp {
  uint32_t time;  // 0 for never.
  uint16_t thread;
  bool atomic;
  bool changed;  // For a write: whether an earlier one, since the barrier, is known to have changed the value.
};

// The history of one element: its last write, and two reads that nothing has ordered yet.
struct Cell {
  Stamp write, reads[2];
  uint64_t settled;  // Its value before the writes that no barrier has followed.
};

struct Region : Buffer {
  int item_shift;
  Cell* cells;
  bool holds(uintptr_t at, size_t bytes) const { return at - begin < size && bytes <= size - (at - begin); }
};

// A store that nothing orders after another thread's access. It matters whether it changes the value.
// Hooks run before the store, so the values are compared once the thread pauses.
struct Overwrite {
  const Region* region;
  uintptr_t at;
  uint64_t before;
  Stamp other;
  Access others;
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

void note_race(const Region& region, uintptr_t at, Access access, Stamp other, const char* did, bool idle, void* site) {
  Finding& finding = idle ? launch->idle_race : launch->race;
  if (finding.text[0]) return;
  const unsigned long long byte = at - region.begin;
  const char* const but = idle ? ", though the store is of the value that was already there" : "";
  if (other.time < block_started) {
    describe(finding, site, "%s byte %llu of %s, which another block %s: a race between blocks%s", kVerbs[access],
             byte, region.name, did, but);
  } else {
    describe(finding, site, "%s byte %llu of %s, which thread %d %s with no barrier between: a race%s",
             kVerbs[access], byte, region.name, other.thread, did, but);
  }
}

// The first 8 bytes of an element, at most.
inline uint64_t value_at(const Region& region, uintptr_t at) {
  switch (region.item_size) {
    case 1: return *reinterpret_cast<uint8_t*>(at);
    case 2: return *reinterpret_cast<uint16_t*>(at);
    case 4: return *reinterpret_cast<uint32_t*>(at);
    default: return *reinterpret_cast<uint64_t*>(at);
  }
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

// Whether the writes that no barrier has followed have all left the value as it was.
inline bool unchanged(const Region& region, const Cell& cell, uintptr_t at) {
  return !cell.write.changed && cell.settled == value_at(region, at);
}

void track_write(Region& region, Cell& cell, uintptr_t at, Stamp mine, void* site) {
  const uint64_t value = value_at(region, at);
  for (Stamp read : cell.reads) {
    if (!ordered(region, read)) overwrites.push_back({&region, at, value, read, kRead, site});
  }
  const bool is_settled = cell.write.time < barrier_passed && ordered(region, cell.write);
  mine.changed = region.item_size > 8 || (is_settled ? unwritten(region, cell, at) : !unchanged(region, cell, at));
  if (is_settled) cell.settled = value;
  cell.write = mine;
}

void track(Region& region, uintptr_t at, size_t bytes, Access access, void* site) {
  Cell* cell = region.cells + ((at - region.begin) >> region.item_shift);
  if ((at | bytes) & (region.item_size - 1)) {
    region.poison = -1;  // Threads may share an element byte by byte; a Cell cannot follow that.
    return;
  }
  const Stamp mine{now, uint16_t(current->id), access == kAtomic, false};
  for (uintptr_t item = at; item < at + bytes; item += region.item_size, ++cell) {
    // A struct's padding is never written, so a wide read is judged by its start.
    if (access != kWrite && (item == at || bytes <= 4) && unwritten(region, *cell, item)) {
      report(site, "%s byte %llu of %s, which is uninitialised: nothing wrote it, or a barrier is missing",
             kVerbs[access], (unsigned long long)(item - region.begin), region.name);
    }
    if (!(mine.atomic && cell->write.atomic) && !ordered(region, cell->write)) {
      if (access == kWrite) {
        overwrites.push_back({&region, item, value_at(region, item), cell->write, kWrite, site});
      } else {
        note_race(region, item, access, cell->write, "wrote", access == kRead && unchanged(region, *cell, item), site);
      }
    }
    if (access == kRead) {
      cell->reads[!ordered(region, cell->reads[0])] = mine;
    } else {
      track_write(region, *cell, item, mine, site);
    }
  }
}

// Threads may store the same value to one place.
void settle_overwrites() {
  for (const Overwrite& write : overwrites) {
    const bool idle = write.region->item_size <= 8 && write.before == value_at(*write.region, write.at);
    if (idle && write.others == kWrite) continue;
    const char* const did = write.others == kRead ? "read" : "gave another value";
    note_race(*write.region, write.at, kWrite, write.other, did, idle, write.site);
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
