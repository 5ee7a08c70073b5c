// What lacking.py puts in the place of the parts of CUDA that the emulator does not have.
#pragma once

#include <type_traits>

// Ends the call, with an error that names the feature.
extern "C" [[noreturn]] __attribute__((visibility("hidden"))) void portproof_lacks(const char* feature);

namespace portproof {

// A library's handle, status or constant, which can be stored and passed on. A constant's value is
// not known, so it cannot be looked at.
struct Handle {
  long value;
  const char* constant;

  Handle() = default;
  constexpr Handle(decltype(nullptr)) : value(), constant() {}
  template <class T, class = std::enable_if_t<std::is_integral_v<T>>>
  constexpr Handle(T value, const char* constant = nullptr) : value(value), constant(constant) {}
  __forceinline__ constexpr operator long() const {
    if (constant) portproof_lacks(constant);
    return value;
  }
};

}  // namespace portproof

// For `using namespace nvcuda`. lacking.py puts its declarations after it.
namespace nvcuda {}
