// Has the compiler describe a function's parameters, and where a struct's fields lie. _probe.py
// writes the uses of this and reads the result. NVRTC has no standard library, so none is used.
#ifndef PORTPROOF_PROBE_H
#define PORTPROOF_PROBE_H

#ifdef __CUDACC_RTC__
#define PORTPROOF_DATA extern "C" __device__ const
#define PORTPROOF_OFFSET(T, field) __INTADDR__(&static_cast<T*>(nullptr)->field)
#else
#define PORTPROOF_DATA extern "C" __attribute__((visibility("default"))) const
#define PORTPROOF_OFFSET(T, field) __builtin_offsetof(T, field)
#endif
#define PORTPROOF_FIELD(T, field) portproof::row<decltype(static_cast<T*>(nullptr)->field)>(PORTPROOF_OFFSET(T, field))

namespace portproof {

template <class T> struct Plain { using Type = T; };
template <class T> struct Plain<const T> : Plain<T> {};
template <class T> struct Plain<T&> : Plain<T> {};

template <class T> constexpr bool kComposite = __is_class(T) || __is_union(T);
template <class T, int N> constexpr bool kComposite<T[N]> = true;
template <class T> constexpr bool kVoid = false;
template <> constexpr bool kVoid<void> = true;

// A scalar's letter in Python's struct module.
template <class T> __host__ __device__ constexpr char letter(T*) { return 'P'; }
__host__ __device__ constexpr char letter(bool) { return '?'; }
__host__ __device__ constexpr char letter(float) { return 'f'; }
__host__ __device__ constexpr char letter(double) { return 'd'; }
template <class T> __host__ __device__ constexpr char letter(T) {
  if constexpr (sizeof(T) > 8) {
    return 'x';
  } else if constexpr (__is_enum(T)) {
    return letter(static_cast<__underlying_type(T)>(0));
  } else {
    return (T(-1) > T(1) ? " BH I   Q" : " bh i   q")[sizeof(T)];
  }
}

struct Row {
  long long letter, size, offset;
};

template <class Declared> __host__ __device__ constexpr Row row(long long offset = 0) {
  using T = typename Plain<Declared>::Type;
  if constexpr (kVoid<T>) {
    return {'v', 0, 0};
  } else if constexpr (kComposite<T>) {
    return {'x', sizeof(T), offset};
  } else {
    return {letter(T()), sizeof(T), offset};
  }
}

template <int N> struct Description {
  long long count;
  Row rows[N];  // The result, each parameter, and then the fields that were asked about.
};

template <class R, class... T, class... Fields>
__host__ __device__ constexpr auto describe(R (*)(T...), Fields... fields) {
  constexpr int kCount = 1 + sizeof...(T) + sizeof...(Fields);
  return Description<kCount>{kCount, {row<R>(), row<T>()..., fields...}};
}

template <int I, class... T> struct Nth {
  static_assert(I < 0, "a dict was given past the function's last parameter");
};
template <int I, class First, class... T> struct Nth<I, First, T...> : Nth<I - 1, T...> {};
template <class First, class... T> struct Nth<0, First, T...> : Plain<First> {
  static_assert(kComposite<typename Plain<First>::Type>, "a dict was given for a parameter that is no struct");
};
template <int I, class R, class... T> __host__ __device__ Nth<I, T...> parameter(R (*)(T...));

}  // namespace portproof

#endif
