// What build.py uses to give each kernel a signature, and an entry that takes cuLaunchKernel's
// array of pointers.
#pragma once

#include <type_traits>
#include <utility>

namespace portproof {

// The parameter's letter in Python's struct module, or 'x' for what cannot be passed.
template <class T> constexpr char letter() {
  if (std::is_pointer_v<T>) return 'P';
  if (std::is_same_v<T, bool>) return '?';
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? 'f' : 'd';
  if (!std::is_integral_v<T> && !std::is_enum_v<T>) return 'x';
  return (std::is_unsigned_v<T> ? "BHIQ" : "bhiq")[__builtin_ctz(sizeof(T))];
}

template <class... T> const char* signature(void (*)(T...)) {
  static const char letters[] = {letter<T>()..., 0};
  return letters;
}

template <class... T, size_t... I>
__attribute__((no_sanitize("thread"))) void call(void (*kernel)(T...), void** at, std::index_sequence<I...>) {
  kernel(*static_cast<T*>(at[I])...);
}

template <class... T> void call(void (*kernel)(T...), void** at) {
  call(kernel, at, std::index_sequence_for<T...>());
}

}  // namespace portproof
