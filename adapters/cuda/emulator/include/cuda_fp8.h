// The 8-bit floating types can be stored and copied. The emulator lacks their conversions.
#pragma once

#include "cuda_bf16.h"

#define __CUDA_ALIGN__(bytes) __align__(bytes)

using __nv_fp8_storage_t = unsigned char;
using __nv_fp8x2_storage_t = unsigned short;
using __nv_fp8x4_storage_t = unsigned;

#define PORTPROOF_FP8(name, Storage)                                                                          \
  struct name {                                                                                               \
    Storage __x;                                                                                              \
    name() = default;                                                                                         \
    template <class T, class... More> __forceinline__ explicit name(T, More...) { portproof_lacks("conversions to " #name); } \
    template <class T> __forceinline__ explicit operator T() const { portproof_lacks("conversions from " #name); } \
  };
PORTPROOF_FP8(__nv_fp8_e4m3, __nv_fp8_storage_t) PORTPROOF_FP8(__nv_fp8_e5m2, __nv_fp8_storage_t)
PORTPROOF_FP8(__nv_fp8x2_e4m3, __nv_fp8x2_storage_t) PORTPROOF_FP8(__nv_fp8x2_e5m2, __nv_fp8x2_storage_t)
PORTPROOF_FP8(__nv_fp8x4_e4m3, __nv_fp8x4_storage_t) PORTPROOF_FP8(__nv_fp8x4_e5m2, __nv_fp8x4_storage_t)
