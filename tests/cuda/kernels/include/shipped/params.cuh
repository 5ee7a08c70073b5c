#pragma once

namespace engine {

enum class Mode : unsigned char { kAdd, kScale };

struct Range {
  short first = 1;
  long long count;
};

struct alignas(16) Params {
  bool flag;
  const int* __restrict__ in;
  double* out;
  Range range;
  float weights[3] = {10, 20, 30};
  Mode mode = Mode::kScale;
  const int* optional = nullptr;
};

}  // namespace engine
