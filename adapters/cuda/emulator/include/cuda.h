// The emulator has none of the driver API.
#pragma once

#define CUDA_VERSION CUDART_VERSION
