// Calls a function whose arguments come as cuLaunchKernel takes them: an array of pointers.
#pragma once

#include <stdio.h>

#include <exception>
#include <type_traits>
#include <utility>

namespace portproof {

// The emulator must not take the reading of the arguments for the kernel's own loads.
#ifdef PORTPROOF_EMULATED
#define PORTPROOF_UNWATCHED __attribute__((no_sanitize("thread")))
#else
#define PORTPROOF_UNWATCHED
#endif

template <class R, class... T, size_t... I>
PORTPROOF_UNWATCHED R call(R (*function)(T...), void** at, std::index_sequence<I...>) {
  return function(*static_cast<std::remove_reference_t<T>*>(at[I])...);
}

template <class R, class... T> R call(R (*function)(T...), void** at) {
  return call(function, at, std::index_sequence_for<T...>());
}

// How a host function ended. It is mirrored in _launch.py.
struct Ending {
  char result[8];
  char refusal[512];  // Empty unless it threw, or returned a CUDA error.
};

template <class R, class... T> void call_on_host(R (*function)(T...), void** at, Ending* ending) {
  const auto refuse = [&](const char* how, const char* what) {
    snprintf(ending->refusal, sizeof ending->refusal, "%s %s", how, what);
  };
  try {
    if constexpr (std::is_same_v<R, cudaError_t>) {
      if (const cudaError_t error = call(function, at)) refuse("returned", cudaGetErrorName(error));
    } else if constexpr (std::is_arithmetic_v<R> || std::is_enum_v<R>) {
      const R result = call(function, at);
      __builtin_memcpy(ending->result, &result, sizeof result < 8 ? sizeof result : 8);
    } else {
      call(function, at);
    }
  } catch (const std::exception& error) {
    refuse("threw:", error.what());
  } catch (...) {
    refuse("threw", "an exception");
  }
}

}  // namespace portproof
