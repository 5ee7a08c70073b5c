/* Two ops as a C library. Each returns a negative number for bad input. */
#include <stdint.h>

/* Returns the number of spans. Writes them as (begin, end) pairs if `spans` is not null. */
int64_t chunk_spans(int64_t samples, int64_t chunk, int64_t min_tail, int64_t *spans) {
  if (samples < 0 || chunk < 1) return -1;
  int64_t count = samples ? (samples - 1) / chunk + 1 : 1;
  if (count > 1 && samples - (count - 1) * chunk < min_tail) count--;
  for (int64_t i = 0; spans && i < count; i++) {
    spans[2 * i] = i * chunk;
    spans[2 * i + 1] = i + 1 < count ? (i + 1) * chunk : samples;
  }
  return count;
}

/* All arrays are packed, and `step_ids`, `parent_ids` and `ids` are [requests, width, steps]. */
int backtrack_beams(const int32_t *step_ids, const int32_t *parent_ids, const int32_t *lengths,
                    const int32_t *end_ids, int32_t *ids, int64_t requests, int64_t width,
                    int64_t steps) {
  for (int64_t b = 0; b < requests; b++) {
    if (lengths[b] < 1 || lengths[b] > steps) return -1;
    for (int64_t w = 0; w < width; w++) {
      int32_t *beam = ids + (b * width + w) * steps;
      int64_t slot = w, kept = lengths[b];
      for (int64_t t = lengths[b] - 1; t >= 0; t--) {
        if (slot < 0 || slot >= width) return -1;
        int64_t at = (b * width + slot) * steps + t;
        beam[t] = step_ids[at];
        if (beam[t] == end_ids[b]) kept = t;
        slot = parent_ids[at];
      }
      for (int64_t t = kept; t < steps; t++) beam[t] = end_ids[b];
    }
  }
  return 0;
}
