// out[b, s] = text_table[codes[b, 0, s]] + the sum over q of audio_tables[q, codes[b, 1 + q, s]].
//
// Grid: (frames of all requests, tiles of columns). A thread owns 16 bytes of the output row. It
// has up to kInFlight table rows on their way before it adds the first, so Moshi's 17 cost one
// trip to memory. Tiles are 1 KiB wide, and all frames of one tile are begun before the next, so a
// row that several frames name can still be in L2. The sum is in float32, text first, and is
// rounded once.

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "common.cuh"

constexpr int kThreads = 64;
// Left to itself, ptxas aims at 32 registers and full occupancy, and gets there by waiting for each
// load in turn. Eight blocks to a multiprocessor allow it 128.
constexpr int kBlocks = 8;
constexpr int kInFlight = 17;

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

// Read in place of a row that adds nothing: ptxas has too few predicates to skip 17 loads at once.
__device__ const uint4 kZeros = {};

// `codes` points at this frame's text id, and `out` at its row. A thread loads one `Bits` of a row.
template <class Bits, class T>
__device__ __forceinline__ void embed_frame(const i64* codes, int streams, i64 frames, Tables<T> tables,
                                            const T** rows, T* out, int* bad_id) {
  constexpr int N = sizeof(Bits) / sizeof(T);
  constexpr i64 kTile = kThreads * N;
  for (i64 tile = blockIdx.y * kTile; tile < tables.hidden; tile += gridDim.y * kTile) {
    const i64 column = tile + threadIdx.x * N;
    float sum[N] = {};
    for (int first = 0; first < streams; first += kInFlight) {
      if (threadIdx.x < kInFlight) {
        const int stream = first + threadIdx.x;
        rows[threadIdx.x] = stream < streams ? tables.row(stream, codes[stream * frames], bad_id) : nullptr;
      }
      __syncthreads();
      Bits loaded[kInFlight];
      if (column < tables.hidden) {
#pragma unroll
        for (int i = 0; i < kInFlight; ++i) {
          const void* from = rows[i] ? static_cast<const void*>(rows[i] + column) : &kZeros;
          loaded[i] = __ldg(static_cast<const Bits*>(from));
        }
      }
      // This frees `rows`, and also keeps ptxas from putting a sum ahead of a load.
      __syncthreads();
      if (column < tables.hidden) {
#pragma unroll
        for (int i = 0; i < kInFlight; ++i) {
          Pack<T, N> pack;
          memcpy(&pack, &loaded[i], sizeof pack);
#pragma unroll
          for (int j = 0; j < N; ++j) sum[j] += float(pack.items[j]);
        }
      }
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
  __shared__ const T* rows[kInFlight];
  const i64 request = blockIdx.x / frames;
  codes += request * streams * frames + blockIdx.x % frames;
  out += blockIdx.x * tables.hidden;
  if (tables.hidden % kPerVector<T> == 0 && aligned_to(tables.text, 16) && aligned_to(tables.audio, 16)) {
    embed_frame<uint4>(codes, streams, frames, tables, rows, out, bad_id);
  } else {
    embed_frame<T>(codes, streams, frames, tables, rows, out, bad_id);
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
