// Often included, but cuda_runtime.h has declared its functions already.
#pragma once
