// Copies the nine beam buffers in one launch.
//
// The buffers are cut into tiles of 16 KiB, which are numbered through all nine, and a block copies
// one. Each thread has four 128-bit loads in flight. All moves as integers, so NaN payloads last.

#include "common.cuh"

constexpr int kThreads = 256;
// As many as a multiprocessor holds, which leaves a thread 32 registers.
constexpr int kBlocks = 8;
constexpr int kInFlight = 4;
constexpr i64 kTileBytes = kThreads * kInFlight * sizeof(uint4);

// Copies as many whole words as fit in `bytes`, and returns how many bytes that was.
template <class Word>
__device__ __forceinline__ int copy_words(char* to, const char* from, int bytes) {
  const int count = bytes / sizeof(Word);
#pragma unroll 1
  for (int first = threadIdx.x; first < count; first += kThreads * kInFlight) {
    Word loaded[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int word = first + i * kThreads;
      if (word < count) loaded[i] = __ldcs(reinterpret_cast<const Word*>(from) + word);
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      const int word = first + i * kThreads;
      if (word < count) __stcs(reinterpret_cast<Word*>(to) + word, loaded[i]);
    }
  }
  return count * sizeof(Word);
}

// Finds which buffer a block's tile lies in, as it is shown them in turn.
struct Tile {
  i64 number;
  char* to = nullptr;
  const char* from = nullptr;
  int bytes = 0;

  template <class T>
  __device__ __forceinline__ void look_in(T* copy, const T* original, i64 count) {
    const i64 size = count * sizeof(T), offset = number * kTileBytes;
    if (offset >= 0 && offset < size) {
      to = reinterpret_cast<char*>(copy) + offset;
      from = reinterpret_cast<const char*>(original) + offset;
      bytes = min(size - offset, i64(kTileBytes));
    }
    number -= ceil_div(size, kTileBytes);
  }
};

extern "C" __global__ void __launch_bounds__(kThreads, kBlocks)
    copy_beam_hypotheses(const int* finished_ids, const float* finished_log_probs, const int* finished_lengths,
                         const float* finished_cum_log_probs, const float* finished_scores,
                         const int* finished_counts, const float* min_scores, const bool* done,
                         const float* cum_log_probs, int* out_ids, float* out_log_probs, int* out_lengths,
                         float* out_finished_cum_log_probs, float* out_scores, int* out_counts,
                         float* out_min_scores, bool* out_done, float* out_cum_log_probs, i64 requests, i64 width,
                         i64 max_length) {
  const i64 slots = requests * 2 * width;
  Tile tile{blockIdx.x};
  tile.look_in(out_ids, finished_ids, slots * max_length);
  tile.look_in(out_log_probs, finished_log_probs, slots * max_length);
  tile.look_in(out_lengths, finished_lengths, slots);
  tile.look_in(out_finished_cum_log_probs, finished_cum_log_probs, slots);
  tile.look_in(out_scores, finished_scores, slots);
  tile.look_in(out_counts, finished_counts, requests);
  tile.look_in(out_min_scores, min_scores, requests);
  tile.look_in(out_done, done, requests);
  tile.look_in(out_cum_log_probs, cum_log_probs, requests * width);

  // The copies are fresh allocations, so only the originals can be misaligned.
  int copied = 0;
  if (aligned_to(tile.from, sizeof(uint4))) {
    copied = copy_words<uint4>(tile.to, tile.from, tile.bytes);
  } else if (aligned_to(tile.from, sizeof(unsigned))) {
    copied = copy_words<unsigned>(tile.to, tile.from, tile.bytes);
  }
  copy_words<unsigned char>(tile.to + copied, tile.from + copied, tile.bytes - copied);
}
