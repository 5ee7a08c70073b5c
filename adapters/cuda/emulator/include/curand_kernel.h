// cuRAND's two usual generators on the device, XORWOW and Philox. They give cuRAND's own sequences,
// and their states have its sizes.
#pragma once

extern "C" __attribute__((visibility("hidden"))) void portproof_xorwow_skip(uint32_t*, uint64_t steps, int doublings);

namespace portproof {
// Normal values come in pairs, and the second waits here.
struct alignas(8) Spare {
  int is_there;
  float value;
};
}  // namespace portproof

struct curandStateXORWOW {
  unsigned d, v[5];
  portproof::Spare spare;
  uint64_t unused[2];
};
struct alignas(16) curandStatePhilox4_32_10 {
  uint64_t seed, subsequence, block, word;  // A block has four words.
  portproof::Spare spare;
  uint64_t unused[3];
};
using curandState = curandStateXORWOW;
using curandState_t = curandStateXORWOW;
using curandStateXORWOW_t = curandStateXORWOW;
using curandStatePhilox4_32_10_t = curandStatePhilox4_32_10;

namespace portproof {

__forceinline__ void skip(curandState* state, uint64_t steps, int doublings) {
  curandState mine = *state;
  portproof_xorwow_skip(mine.v, steps, doublings);
  *state = mine;
}

// Ten rounds of Philox 4x32, by Salmon, Moraes, Dror and Shaw.
inline unsigned philox(uint64_t seed, uint64_t subsequence, uint64_t block, int word) {
  unsigned x[] = {unsigned(block), unsigned(block >> 32), unsigned(subsequence), unsigned(subsequence >> 32)};
  for (unsigned round = 0; round < 10; ++round) {
    const uint64_t p = x[0] * 0xD2511F53ull, q = x[2] * 0xCD9E8D57ull;
    x[0] = q >> 32 ^ x[1] ^ (seed + round * 0x9E3779B9u);
    x[2] = p >> 32 ^ x[3] ^ ((seed >> 32) + round * 0xBB67AE85u);
    x[1] = q, x[3] = p;
  }
  return x[word];
}

// In (0, 1].
inline float uniform(unsigned word) { return word * 0x1p-32f + 0x1p-33f; }

}  // namespace portproof

__forceinline__ void skipahead(unsigned long long steps, curandState* state) {
  portproof::skip(state, steps, 0);
  state->d += 362437 * unsigned(steps);
}
__forceinline__ void skipahead_sequence(unsigned long long count, curandState* state) { portproof::skip(state, count, 67); }

__forceinline__ void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                 curandState* state) {
  const unsigned low = (unsigned(seed) ^ 0xAAD26B49) * 1099087573u, high = (unsigned(seed >> 32) ^ 0xF7DCEFDD) * 2591861531u;
  *state = {6615241 + low + high, {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}};
  skipahead_sequence(subsequence, state);
  skipahead(offset, state);
}

__forceinline__ unsigned curand(curandState* state) {
  unsigned* v = state->v;
  const unsigned oldest = v[0] ^ v[0] >> 2;
  for (int i = 0; i < 4; ++i) v[i] = v[i + 1];
  v[4] ^= v[4] << 4 ^ oldest ^ oldest << 1;
  return v[4] + (state->d += 362437);
}

__forceinline__ void skipahead(unsigned long long steps, curandStatePhilox4_32_10* state) {
  const uint64_t words = state->word + steps % 4, blocks = steps / 4 + words / 4;
  state->word = words % 4;
  state->subsequence += (state->block += blocks) < blocks;
}
__forceinline__ void skipahead_sequence(unsigned long long count, curandStatePhilox4_32_10* state) { state->subsequence += count; }

__forceinline__ void curand_init(unsigned long long seed, unsigned long long subsequence, unsigned long long offset,
                                 curandStatePhilox4_32_10* state) {
  *state = {seed, subsequence, offset / 4, offset % 4};
}

__forceinline__ unsigned curand(curandStatePhilox4_32_10* state) {
  const unsigned word = portproof::philox(state->seed, state->subsequence, state->block, state->word);
  return skipahead(1, state), word;
}

template <class State> __forceinline__ float curand_uniform(State* state) { return portproof::uniform(curand(state)); }

__forceinline__ double curand_uniform_double(curandState* state) {
  const uint64_t low = curand(state), high = curand(state);
  return (low ^ high << 21) * 0x1p-53 + 0x1p-54;
}
__forceinline__ double curand_uniform_double(curandStatePhilox4_32_10* state) { return (curand(state) + 1.) * 0x1p-32; }

// By the method of Box and Muller.
template <class State> __forceinline__ float2 curand_normal2(State* state) {
  const float radius = sqrtf(-2 * logf(curand_uniform(state))), angle = curand_uniform(state) * float(2 * M_PI);
  return {radius * sinf(angle), radius * cosf(angle)};
}

template <class State> __forceinline__ float curand_normal(State* state) {
  if (!(state->spare.is_there ^= 1)) return state->spare.value;
  const float2 pair = curand_normal2(state);
  return state->spare.value = pair.y, pair.x;
}

__forceinline__ uint4 curand4(curandStatePhilox4_32_10* state) { return {curand(state), curand(state), curand(state), curand(state)}; }
__forceinline__ float4 curand_uniform4(curandStatePhilox4_32_10* state) {
  return {curand_uniform(state), curand_uniform(state), curand_uniform(state), curand_uniform(state)};
}
__forceinline__ float4 curand_normal4(curandStatePhilox4_32_10* state) {
  const float2 first = curand_normal2(state), second = curand_normal2(state);
  return {first.x, first.y, second.x, second.y};
}
