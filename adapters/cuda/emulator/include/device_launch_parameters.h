// Often included, but cuda_runtime.h has declared threadIdx and its like already.
#pragma once
