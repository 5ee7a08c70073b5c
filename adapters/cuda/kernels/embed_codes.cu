// out[b, s] = text_table[codes[b, 0, s]] + the sum over q of audio_tables[q, codes[b, 1 + q, s]].
//
// Grid: (frames of all requests, tiles of columns). A thread owns 16 bytes of the output row. It
// has up to kInFlight table rows on their way before it adds the first, so Moshi's 17 cost two
// trips to memory. The sum is in float32, text first, and is rounded once.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "common.cuh"

constexpr int kThreads = 128;
// Left to itself, ptxas aims at 32 registers and full occupancy, and gets there by waiting for each
// load in turn. Eight blocks to a multiprocessor allow it 64.
constexpr int kBlocks = 8;
constexpr int kInFlight = 9;
constexpr int kStaged = 4 * kInFlight;

template <class T>
struct Tables {
  const T* text;
  const T* audio;
  i64 text_rows, audio_rows, hidden;

  // The row that an id names, or null when it adds nothing.
  __device__ const T* row(int stream, i64 id, int* bad_id) const {
    const i64 rows = stream == 0 ? text_rows : audio_rows;
    if (id < -1 || id >= rows) refuse(bad_id);
    if (id < 0 || id >= rows) return nullptr;
    return stream == 0 ? text + id * hidden : audio + ((stream - 1) * audio_rows + id) * hidden;
  }
};

template <int N, class T>
__device__ __forceinline__ void add_rows(float (&sum)[N], const T* const* rows, i64 column) {
  Pack<T, N> loaded[kInFlight];
#pragma unroll
  for (int i = 0; i < kInFlight; ++i) {
    loaded[i] = rows[i] ? load_pack<N>(rows[i] + column) : Pack<T, N>{};
  }
#pragma unroll
  for (int i = 0; i < kInFlight; ++i) {
#pragma unroll
    for (int j = 0; j < N; ++j) sum[j] += float(loaded[i].items[j]);
  }
}

// `codes` points at this frame's text id, and `out` at its row.
template <int N, class T>
__device__ __forceinline__ void embed_frame(const i64* codes, int streams, i64 frames, Tables<T> tables,
                                            const T** rows, T* out, int* bad_id) {
  constexpr i64 kTile = kThreads * N;
  for (i64 tile = blockIdx.y * kTile; tile < tables.hidden; tile += gridDim.y * kTile) {
    const i64 column = tile + threadIdx.x * N;
    float sum[N] = {};
    for (int first = 0; first < streams; first += kStaged) {
      if (threadIdx.x < kStaged) {
        const int stream = first + threadIdx.x;
        rows[threadIdx.x] = stream < streams ? tables.row(stream, codes[stream * frames], bad_id) : nullptr;
      }
      __syncthreads();
      if (column < tables.hidden) {
        const int staged = min(kStaged, streams - first);
#pragma unroll 1
        for (int i = 0; i < staged; i += kInFlight) add_rows(sum, rows + i, column);
      }
      __syncthreads();
    }
    if (column < tables.hidden) {
      Pack<T, N> rounded;
#pragma unroll
      for (int j = 0; j < N; ++j) rounded.items[j] = T(sum[j]);
      store_pack(out + column, rounded);
    }
  }
}

template <class T>
__device__ __forceinline__ void embed(const i64* codes, int streams, unsigned frames, Tables<T> tables, T* out,
                                      int* bad_id) {
  __shared__ const T* rows[kStaged];
  const i64 request = blockIdx.x / frames;
  codes += request * streams * frames + blockIdx.x % frames;
  out += blockIdx.x * tables.hidden;
  if (tables.hidden % kPerVector<T> == 0 && aligned_to(tables.text, 16) && aligned_to(tables.audio, 16)) {
    embed_frame<kPerVector<T>>(codes, streams, frames, tables, rows, out, bad_id);
  } else {
    embed_frame<1>(codes, streams, frames, tables, rows, out, bad_id);
  }
}

#define EMBED_CODES(name, T)                                                                        \
  extern "C" __global__ void __launch_bounds__(kThreads, kBlocks)                                   \
      name(const i64* codes, const T* text_table, const T* audio_tables, T* out, int* bad_id,       \
           int streams, unsigned frames, i64 text_rows, i64 audio_rows, i64 hidden) {               \
    embed<T>(codes, streams, frames, {text_table, audio_tables, text_rows, audio_rows, hidden}, out, bad_id); \
  }

EMBED_CODES(embed_codes_float32, float)
EMBED_CODES(embed_codes_float16, __half)
EMBED_CODES(embed_codes_bfloat16, __nv_bfloat16)
