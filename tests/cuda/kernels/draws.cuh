// Draws from cuRAND's generators. A test also builds this for the host, with cuRAND's own header.

constexpr int kDraws = 12;

// `in` has a seed, a subsequence and an offset. The last three draws are normal.
template <class State> __device__ void draw(const unsigned long long* in, double* out) {
  State state;
  curand_init(in[0], in[1], in[2], &state);
  *out++ = sizeof state;
  for (int i = 0; i < 3; ++i) *out++ = curand(&state);
  *out++ = curand_uniform(&state);
  *out++ = curand_uniform_double(&state);
  skipahead(in[0] >> 7, &state);
  *out++ = curand(&state);
  skipahead_sequence(in[0] >> 9, &state);
  *out++ = curand(&state);
  *out++ = curand_uniform(&state);
  for (int i = 0; i < 3; ++i) *out++ = curand_normal(&state);
}

__device__ void draw_from_both(const unsigned long long* in, double* out) {
  draw<curandState_t>(in, out);
  draw<curandStatePhilox4_32_10_t>(in, out + kDraws);
}
