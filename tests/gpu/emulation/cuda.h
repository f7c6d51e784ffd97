// What CUDA C++ has built in, for a host compiler. threads.cpp runs the threads.

namespace emulated {

struct Index { unsigned x; };
struct Place { Index thread, block, grid; };

extern "C" const Place* emulated_place();
// Waits for the thread's warp or block, and returns the word that each of its threads gave.
extern "C" const unsigned* emulated_exchange(unsigned word, bool whole_block);

inline bool any(bool mine, bool whole_block) {
  const unsigned* words = emulated_exchange(mine, whole_block);
  for (int n = 0; n < (whole_block ? 256 : 32); n++) mine |= words[n];
  return mine;
}

// A device's atomic sum of floats has no subnormal numbers.
template <class T> T flushed(T x) { return x; }
inline float flushed(float x) { return __builtin_fabsf(x) < 0x1p-126f ? x * 0 : x; }

template <class T> T add(T* address, T x) {
  T old = *(volatile T*)address, sum;
  do sum = flushed(T(flushed(old) + flushed(x)));
  while (!__atomic_compare_exchange(address, &old, &sum, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED));
  return old;
}

// A parameter as NumPy's dtypes spell it. An address is passed as an unsigned number.
template <class T> constexpr char kind = T(0.5) == 0.5 ? 'f' : T(-1) < 0 ? 'i' : 'u';
template <class T> constexpr char kind<T*> = 'u';
template <> constexpr char kind<bool> = 'b';

template <class... T> const char* signature(void (*)(T...)) {
  static char text[2 * sizeof...(T) + 1];
  char* next = text;
  ((*next++ = kind<T>, *next++ = '0' + sizeof(T)), ...);
  return text;
}

// Each argument has a word to itself. Those in braces are evaluated from left to right.
template <class... T> void call(void (*kernel)(T...), const long long* words) {
  struct Call { Call(void (*kernel)(T...), T... arguments) { kernel(arguments...); } };
  Call{kernel, *(const T*)words++...};
}

}  // namespace emulated

#define __global__
#define __device__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(threads)
#define __shared__ static thread_local
#define threadIdx (emulated::emulated_place()->thread)
#define blockIdx (emulated::emulated_place()->block)
#define gridDim (emulated::emulated_place()->grid)
#define memcpy __builtin_memcpy

inline void __syncthreads() { emulated::emulated_exchange(0, true); }
inline void __syncwarp() { emulated::emulated_exchange(0, false); }
inline int __syncthreads_or(int x) { return emulated::any(x, true); }
inline int __any_sync(unsigned, int x) { return emulated::any(x, false); }
inline unsigned __shfl_sync(unsigned, unsigned x, int lane) { return emulated::emulated_exchange(x, false)[lane]; }
inline void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }

template <class T> T atomicAdd(T* address, T x) { return emulated::add(address, x); }
inline unsigned atomicCAS(unsigned* address, unsigned old, unsigned x) { return __sync_val_compare_and_swap(address, old, x); }
inline unsigned atomicOr(unsigned* address, unsigned x) { return __atomic_fetch_or(address, x, __ATOMIC_RELAXED); }
template <class T> T __ldg(const T* address) { return *address; }

inline float __fadd_rn(float a, float b) { return a + b; }
inline double __dadd_rn(double a, double b) { return a + b; }
inline float __fmul_rn(float a, float b) { return a * b; }
inline double __dmul_rn(double a, double b) { return a * b; }
inline long long __mul64hi(long long a, long long b) { return __int128(a) * b >> 64; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) { return (unsigned __int128)a * b >> 64; }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __uint_as_float(unsigned x) { return __builtin_bit_cast(float, x); }
inline double __longlong_as_double(long long x) { return __builtin_bit_cast(double, x); }

// <cmath> would take longer to compile than a kernel does.
#define OF_ONE(name) extern "C" double name(double) noexcept; extern "C" float name##f(float) noexcept;
#define OF_TWO(name) extern "C" double name(double, double) noexcept; extern "C" float name##f(float, float) noexcept;
OF_ONE(fabs) OF_ONE(sqrt) OF_ONE(cbrt) OF_ONE(floor) OF_ONE(ceil) OF_ONE(trunc) OF_ONE(rint)
OF_ONE(exp) OF_ONE(exp2) OF_ONE(expm1) OF_ONE(log) OF_ONE(log2) OF_ONE(log10) OF_ONE(log1p)
OF_ONE(sin) OF_ONE(cos) OF_ONE(tan) OF_ONE(asin) OF_ONE(acos) OF_ONE(atan)
OF_ONE(sinh) OF_ONE(cosh) OF_ONE(tanh) OF_ONE(asinh) OF_ONE(acosh) OF_ONE(atanh)
OF_ONE(erf) OF_ONE(erfc) OF_ONE(tgamma) OF_ONE(lgamma)
OF_TWO(pow) OF_TWO(atan2) OF_TWO(hypot) OF_TWO(fmod) OF_TWO(remainder) OF_TWO(copysign) OF_TWO(nextafter)
extern "C" double fma(double, double, double) noexcept;
extern "C" float fmaf(float, float, float) noexcept;
