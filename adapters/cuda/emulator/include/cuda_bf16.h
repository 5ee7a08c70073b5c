#pragma once

#include "cuda_fp16.h"

using __nv_bfloat16 = portproof::Narrow<7>;
using __nv_bfloat162 = portproof::NarrowPair<7>;
using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;
PORTPROOF_NARROW_FUNCTIONS(bfloat16, __nv_bfloat16, __nv_bfloat162)
