// Skipping ahead in Marsaglia's xorwow generator. A step is linear in the 160 bits of its state.
#pragma once

#include <stdint.h>

#include <array>
#include <vector>

namespace {

using Words = std::array<uint32_t, 5>;
using Map = std::array<Words, 160>;  // Where each bit goes.

Words applied(const Map& map, const Words& words) {
  Words sum{};
  for (int bit = 0; bit < 160; ++bit) {
    const uint32_t mask = -(words[bit / 32] >> bit % 32 & 1);
    for (int i = 0; i < 5; ++i) sum[i] ^= map[bit][i] & mask;
  }
  return sum;
}

// The map of 2^power steps.
const Map& leap(size_t power) {
  static std::vector<Map> leaps;
  while (leaps.size() <= power) {
    Map next;
    for (int bit = 0; bit < 160; ++bit) {
      Words v{};
      v[bit / 32] = 1u << bit % 32;
      const uint32_t t = v[0] ^ v[0] >> 2;
      next[bit] = leaps.empty() ? Words{v[1], v[2], v[3], v[4], v[4] ^ v[4] << 4 ^ t ^ t << 1}
                                : applied(leaps.back(), leaps.back()[bit]);
    }
    leaps.push_back(next);
  }
  return leaps[power];
}

// Takes steps * 2^doublings steps.
void skip(uint32_t* state, uint64_t steps, int doublings) {
  Words& words = *reinterpret_cast<Words*>(state);
  for (int power = doublings; steps; steps >>= 1, ++power) {
    if (steps & 1) words = applied(leap(power), words);
  }
}

}  // namespace
