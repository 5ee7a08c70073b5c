// The part of CUDA C++ that the emulator has. It is included ahead of every kernel file.
#pragma once

#include <assert.h>
#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define PORTPROOF_EMULATED 1
#define __CUDACC__ 1
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __CUDA_ARCH__ 800

// source.py finds the kernels, their limits and the other device code by these.
#define __global__ __attribute__((noipa))
#define __launch_bounds__(...) __attribute__((portproof_threads(__VA_ARGS__), portproof_end))
#define __cluster_dims__(...) __attribute__((portproof_cluster))
#define __device__ portproof_device_code
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline __attribute__((always_inline))
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_assume(condition) ((void)0)
// Blocks run one after another on one host thread, whose thread-local storage is their shared
// memory. The alignment leaves gaps between variables, in which stray accesses are seen.
#define __shared__ thread_local __attribute__((aligned(256)))

extern "C" void* portproof_memcpy(void*, const void*, size_t);
extern "C" void* portproof_memset(void*, int, size_t);
#define memcpy portproof_memcpy
#define memset portproof_memset

#include "portproof/lacking.h"
#include "portproof/vectors.h"
#include "portproof/arithmetic.h"
#include "portproof/threads.h"
#include "portproof/ptx.h"
#include "portproof/runtime_api.h"
