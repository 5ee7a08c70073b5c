// The spans of a batch of clips, in one ragged array.
//
// Clip i owns rows [offsets[i], offsets[i + 1]) of `spans`, which is room for its chunks before any
// tail is folded. A thread takes a row, so that one long clip spreads over the grid as well as many
// short ones do. A row that folding leaves spare holds (-1, -1).

#include "chunks.cuh"

extern "C" __global__ void __launch_bounds__(kThreads)
    chunk_spans(const i64* __restrict__ num_samples, const i64* __restrict__ chunk_samples,
                const i64* __restrict__ min_tail_samples, const i64* __restrict__ offsets,
                longlong2* __restrict__ spans, i64* __restrict__ counts, int* bad, int clips) {
  const i64 row = grid_thread();
  if (row >= offsets[clips]) return;
  int clip = 0;
  for (int past = clips; past - clip > 1;) {
    const int middle = clip + (past - clip) / 2;
    if (offsets[middle] <= row) {
      clip = middle;
    } else {
      past = middle;
    }
  }

  const i64 samples = num_samples[clip], chunk = chunk_samples[clip];
  if (samples < 0 || chunk < 1) return refuse(bad);
  const i64 count = span_count(samples, chunk, min_tail_samples[clip]);
  const i64 index = row - offsets[clip];
  if (index == 0) counts[clip] = count;
  const i64 end = index == count - 1 ? samples : (index + 1) * chunk;
  spans[row] = index < count ? make_longlong2(index * chunk, end) : make_longlong2(-1, -1);
}
