// Judges host code: the shapes that it launches, and what it does with device memory.
#pragma once

#include "memory.h"
#include "state.h"

namespace {

// Where a pointer of cudaMemcpy must lie. The values are those of runtime_api.h.
enum Side { kOnHost, kOnDevice, kOnEither };

constexpr int kAllocatedPoison = 0xA5;
constexpr size_t kMaxSharedBytes = 227 << 10;
// More than this takes cudaFuncSetAttribute. Which kernel that was called for is not followed.
size_t allowed_shared_bytes = 48 << 10;

template <class Visit> void for_device_memory(Visit visit) {
  for (std::vector<Buffer>* buffers : {&passed, &allocated}) {
    for (Buffer& buffer : *buffers) {
      if (buffer.kind < Buffer::kShared) visit(buffer);
    }
  }
}

Buffer* device_buffer_at(uintptr_t at) {
  Buffer* found = nullptr;
  for_device_memory([&](Buffer& buffer) {
    // Inputs may be views of one array, and then the one that goes on furthest is meant.
    const bool longer = !found || buffer.begin + buffer.size > found->begin + found->size;
    if (at - buffer.begin < buffer.size && longer) found = &buffer;
  });
  return found;
}

// On a GPU this would crash.
void check_host(uintptr_t at, size_t bytes, Access access, void* site) {
  if (const Buffer* buffer = bytes ? device_buffer_at(at) : nullptr) {
    report(site, "host code %s byte %llu of %s, which is device memory", kVerbs[access],
           (unsigned long long)(at - buffer->begin), buffer->name);
  }
}

void check_transfer(const char* function, uintptr_t at, size_t bytes, Side side, bool writes, void* site) {
  if (!bytes) return;
  const char* const verb = kVerbs[writes ? kWrite : kRead];
  Buffer* buffer = device_buffer_at(at);
  if (!buffer) {
    if (side == kOnDevice) report(site, "%s %s %zu bytes outside every buffer of the device", function, verb, bytes);
    return;
  }
  if (side == kOnHost) report(site, "%s takes %s for host memory", function, buffer->name);
  if (bytes > buffer->begin + buffer->size - at) {
    report(site, "%s %s %zu bytes out of bounds, at byte %llu of %s, which has %llu", function, verb, bytes,
           (unsigned long long)(at - buffer->begin), buffer->name, (unsigned long long)buffer->size);
  }
  if (!writes) return;
  if (buffer->kind == Buffer::kInput) report(site, "%s writes %s, which is an input", function, buffer->name);
  buffer->poison = -1;
}

void* allocate(size_t bytes) {
  void* memory = bytes ? aligned_alloc(256, (bytes + 255) / 256 * 256) : nullptr;
  if (!memory) return nullptr;
  memset(memory, kAllocatedPoison, bytes);
  allocated.push_back({"cudaMalloc's memory", uintptr_t(memory), bytes, Buffer::kOutput, 1, kAllocatedPoison});
  return memory;
}

void release(void* memory, void* site) {
  if (!memory) return;
  const auto found = std::find_if(allocated.begin(), allocated.end(),
                                  [&](const Buffer& buffer) { return buffer.begin == uintptr_t(memory); });
  if (found == allocated.end()) report(site, "cudaFree is given memory that cudaMalloc did not give");
  allocated.erase(found);
  free(memory);
}

void check_shape(void* site) {
  const Index grid = launch->grid, block = launch->block;
  if (grid.x - 1 >= INT32_MAX || grid.y - 1 >= 65535 || grid.z - 1 >= 65535) {
    report(site, "it cannot be launched: its grid is (%u, %u, %u)", grid.x, grid.y, grid.z);
  }
  if (block.x - 1 >= kMaxThreads || block.y - 1 >= kMaxThreads || block.z - 1 >= 64 ||
      block.x * block.y * block.z > kMaxThreads) {
    report(site, "it cannot be launched: its block is (%u, %u, %u)", block.x, block.y, block.z);
  }
  if (launch->shared_bytes > std::min(allowed_shared_bytes, kMaxSharedBytes)) {
    report(site, "it cannot be launched: it asks for %llu bytes of shared memory, and may have %zu",
           (unsigned long long)launch->shared_bytes, std::min(allowed_shared_bytes, kMaxSharedBytes));
  }
}

}  // namespace
