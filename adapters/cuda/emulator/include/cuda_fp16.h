#pragma once

#include "portproof/narrow_functions.h"

using __half = portproof::Narrow<10>;
using __half2 = portproof::NarrowPair<10>;
using half = __half;
using half2 = __half2;
PORTPROOF_NARROW_FUNCTIONS(half, __half, __half2)
