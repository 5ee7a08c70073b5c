// PTX, 16-bit intrinsics and cuRAND. A thread takes one row of the input and fills one of the output.

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <curand_kernel.h>

using Wide = unsigned long long;
#define ROW (blockIdx.x * blockDim.x + threadIdx.x)

#define NARROW(text, ...) asm(text : "=r"(word) : __VA_ARGS__); *out++ = word;
#define WIDE(text, ...) asm volatile(text : "=l"(*out++) : __VA_ARGS__);

extern "C" __global__ void bits(const Wide* in, Wide* out, int columns) {
  in += 4 * ROW, out += columns * ROW;
  const Wide x = in[0], y = in[1];
  const unsigned a = x, b = y, c = in[2], d = in[3];
  unsigned word;
  NARROW("bfe.u32 %0, %1, %2, %3;", "r"(a), "r"(c), "r"(d))
  NARROW("bfe.s32 %0, %1, %2, %3;", "r"(a), "r"(c), "r"(d))
  WIDE("bfe.u64 %0, %1, %2, %3;", "l"(x), "r"(c), "r"(d))
  WIDE("bfe.s64 %0, %1, %2, %3;", "l"(x), "r"(c), "r"(d))
  NARROW("bfi.b32 %0, %1, %2, %3, %4;", "r"(a), "r"(b), "r"(c), "r"(d))
  WIDE("bfi.b64 %0, %1, %2, %3, %4;", "l"(x), "l"(y), "r"(c), "r"(d))
  NARROW("brev.b32 %0, %1;", "r"(a))
  WIDE("brev.b64 %0, %1;", "l"(x))
  NARROW("popc.b64 %0, %1;", "l"(x))
  NARROW("clz.b32 %0, %1;", "r"(a))
  NARROW("bfind.u32 %0, %1;", "r"(a))
  NARROW("bfind.s64 %0, %1;", "l"(x))
  NARROW("bfind.shiftamt.s32 %0, %1;", "r"(a))
  NARROW("prmt.b32 %0, %1, %2, %3;", "r"(a), "r"(b), "r"(unsigned(x >> 32)))
  NARROW("lop3.b32 %0, %1, %2, %3, %4;", "r"(a), "r"(b), "r"(c), "n"((0xF0 & 0xCC) ^ 0xAA))
  NARROW("shf.l.wrap.b32 %0, %1, %2, %3;", "r"(a), "r"(b), "r"(c))
  NARROW("shf.r.clamp.b32 %0, %1, %2, %3;", "r"(a), "r"(b), "r"(c))
  NARROW("shl.b32 %0, %1, %2;", "r"(a), "r"(c))
  NARROW("shr.s32 %0, %1, %2;", "r"(a), "r"(c))
  NARROW("mov.b32 %0, %1;", "f"(float(c)))
  NARROW("mov.u32 %0, %%lanemask_le;", )
  word = b;
  asm("{\n\t.reg .b32 low;  // A register of its own.\n\t"
      "and.b32 low, %1, 0xFF00; not.b32 low, low;\n\t"
      "xor.b32 %0, %0, low;\n}"
      : "+r"(word)
      : "r"(a));
  *out++ = word;
}

// All are exact or rounded once, so a GPU gives the same bits.
#define SIXTEEN_BITS(name, T)                                                                     \
  extern "C" __global__ void name##s(const T##2 * in, const float* wide, float* out, int columns) { \
    const T##2 a = in[2 * ROW], b = in[2 * ROW + 1];                                              \
    const float f = wide[ROW];                                                                    \
    const T##2 pairs[] = {__habs2(a),      __hneg2(a),        __hmax2(a, b),    __hmin2(a, b),    \
                          __hmax2_nan(a, b), __hadd2_sat(a, b), __hmul2_rn(a, b), __hlt2(a, b),   \
                          __hgeu2(a, b),   __hne2(a, b),      h2floor(a),       h2rint(a)};       \
    out += columns * ROW;                                                                         \
    for (const T##2 pair : pairs) *out++ = __high2float(pair);                                    \
    *out++ = __low2float(__lowhigh2highlow(a));                                                   \
    *out++ = __hisinf(a.y);                                                                       \
    *out++ = __##name##2short_rd(a.y);                                                            \
    *out++ = __##name##2float(__float2##name##_rd(f));                                            \
    *out++ = __##name##2float(__float2##name##_ru(f));                                            \
    *out++ = __##name##2float(__float2##name##_rz(f));                                            \
  }
SIXTEEN_BITS(half, __half)
SIXTEEN_BITS(bfloat16, __nv_bfloat16)

#include "draws.cuh"

extern "C" __global__ void draws(const Wide* in, double* out) { draw_from_both(in + 3 * ROW, out + 2 * kDraws * ROW); }
