// What every kernel of jupyter-jit shares. It includes nothing, so NVRTC needs no toolkit.
//
// By default a kernel takes two things for granted. The host tests both before each launch, and
// otherwise defines a macro:
//   JJ_WIDE     the range of the loop, or an offset into an array, does not fit in 32 bits
//   JJ_ALIASED  an array that is written shares memory with another

typedef signed char i8;
typedef short i16;
typedef int i32;
typedef long long i64;
typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef float f32;
typedef double f64;

#ifdef JJ_WIDE
typedef i64 idx;
typedef u64 uidx;
#else
typedef i32 idx;
typedef u32 uidx;
#endif

#ifdef JJ_ALIASED
#define JJ_RESTRICT
#define JJ_READ(element) (element)
#else
#define JJ_RESTRICT __restrict__
#define JJ_READ(element) __ldg(&(element))
#endif

#define JJ __device__ __forceinline__

namespace jj {

constexpr int WARP = 32, BLOCK = 256;
constexpr u32 LANES = 0xffffffffu;
constexpr i64 NEVER = -9223372036854775807LL - 1;

// Integers wrap, and nothing traps.

template <class T> constexpr bool is_signed = T(-1) < T(0);

template <class T> JJ T add(T a, T b) { return T(u64(a) + u64(b)); }
template <class T> JJ T sub(T a, T b) { return T(u64(a) - u64(b)); }
template <class T> JJ T mul(T a, T b) { return T(u64(a) * u64(b)); }
template <class T> JJ T neg(T a) { return T(0 - u64(a)); }
template <class T> JJ bool is_negative(T a) { return is_signed<T> && i64(a) < 0; }
template <class T> JJ T abs(T a) { return is_negative(a) ? neg(a) : a; }
template <class T> JJ T min(T a, T b) { return b < a ? b : a; }
template <class T> JJ T max(T a, T b) { return a < b ? b : a; }

template <class T> JJ T floordiv(T a, T b) {
  if (b == 0) return 0;
  if (is_signed<T> && b == T(-1)) return neg(a);
  return T(a / b - (a % b != 0 && is_negative(a) != is_negative(b)));
}

template <class T> JJ T mod(T a, T b) {
  // A periodic index is seldom more than one turn out, and division is slow.
  const T turned = is_negative(a) ? add(a, b) : a < b ? a : sub(a, b);
  if (b > 0 && !is_negative(turned) && turned < b) return turned;
  return b == 0 ? T(0) : sub(a, mul(floordiv(a, b), b));
}

template <class T> JJ T shl(T a, T b) { return u64(b) < 8 * sizeof(T) ? T(u64(a) << b) : T(0); }
template <class T> JJ T shr(T a, T b) {
  return u64(b) < 8 * sizeof(T) ? T(a >> b) : is_negative(a) ? T(-1) : T(0);
}

template <class T> JJ bool add_overflows(T a, T b) { return is_negative(b) != (add(a, b) < a); }
template <class T> JJ bool sub_overflows(T a, T b) { return is_negative(b) != (sub(a, b) > a); }
template <class T> JJ bool mul_overflows(T a, T b) { return mul(i64(a), i64(b)) != i64(mul(a, b)); }
JJ bool mul_overflows(i64 a, i64 b) { return __mul64hi(a, b) != mul(a, b) >> 63; }
JJ bool mul_overflows(u64 a, u64 b) { return __umul64hi(a, b) != 0; }

template <class T> JJ T power(T base, T exponent, bool& overflows) {
  T result = 1;
  for (u64 bits = u64(exponent) << (64 - 8 * sizeof(T)) >> (64 - 8 * sizeof(T)); bits;) {
    if (bits & 1) {
      overflows |= mul_overflows(result, base);
      result = mul(result, base);
    }
    if (bits >>= 1) {
      overflows |= mul_overflows(base, base);
      base = mul(base, base);
    }
  }
  return result;
}

template <class T> JJ T pow(T base, T exponent) {
  bool ignored = false;
  return power(base, exponent, ignored);
}

template <class T> JJ bool pow_overflows(T base, T exponent) {
  bool overflows = false;
  power(base, exponent, overflows);
  return overflows;
}

JJ u64 add_mod(u64 a, u64 b, u64 m) { return a < m - b ? a + b : a - (m - b); }

JJ u64 mul_mod(u64 a, u64 b, u64 m) {
  if (m == 0) return 0;
  if (!mul_overflows(a, b)) return a * b % m;
  u64 product = 0;
  for (a %= m; b; b >>= 1, a = add_mod(a, a, m)) {
    if (b & 1) product = add_mod(product, a, m);
  }
  return product;
}

JJ u64 pow_mod(u64 base, u64 exponent, u64 m) {
  u64 result = m > 1;
  for (; exponent; exponent >>= 1, base = mul_mod(base, base, m)) {
    if (exponent & 1) result = mul_mod(result, base, m);
  }
  return result;
}

// Floats. The compiler never fuses these two into a multiply-add.

JJ f32 sum(f32 a, f32 b) { return __fadd_rn(a, b); }
JJ f64 sum(f64 a, f64 b) { return __dadd_rn(a, b); }
JJ f32 product(f32 a, f32 b) { return __fmul_rn(a, b); }
JJ f64 product(f64 a, f64 b) { return __dmul_rn(a, b); }

JJ bool finite(f32 x) { return fabsf(x) <= 3.4028234663852886e38f; }
JJ bool finite(f64 x) { return fabs(x) <= 1.7976931348623157e308; }

template <class T> JJ T residue(T a, T b) {
  const T total = sum(a, b), share = sum(total, -a);
  return sum(sum(a, -sum(total, -share)), sum(b, -share));
}

// Memory

template <class T> JJ volatile T& published(T& element) { return element; }

template <class T> JJ T accumulate(T* element, T x) { return atomicAdd(element, x); }
JJ i64 accumulate(i64* element, i64 x) { return i64(atomicAdd((u64*)element, u64(x))); }

// The hardware's sum of f32s takes subnormal numbers for zeros, which only a tiny term can show.
JJ f32 accumulate(f32* element, f32 x) {
  if (!(fabsf(x) < 0x1p-100f)) return atomicAdd(element, x);
  for (u32 old = *(volatile u32*)element;;) {
    const u32 total = __float_as_uint(sum(__uint_as_float(old), x));
    const u32 found = total == old ? old : atomicCAS((u32*)element, old, total);
    if (found == old) return __uint_as_float(old);
    old = found;
  }
}

// The bytes that an array reaches. It `folds` unless each axis steps over all of the earlier ones.
struct Span {
  i64 lo, hi, unit;
  bool folds;

  JJ Span along(i64 extent, i64 stride) const {
    const i64 reach = mul(extent - 1, stride * unit);
    const bool is_short = extent > 1 && abs(stride * unit) < hi - lo;
    return {add(lo, min<i64>(reach, 0)), add(hi, max<i64>(reach, 0)), unit, folds || is_short};
  }
  JJ bool meets(const Span& other) const { return lo < other.hi && other.lo < hi; }
};

template <class T> JJ Span span(const T* first, int size) { return {i64(first), i64(first) + size, i64(sizeof(T)), false}; }

// A number that the host knows, or else one that an earlier kernel has left on the device.
template <class T> JJ T given(const T* pending, T known) { return pending ? *pending : known; }

// The state of a run. A word of flags for each of NumPy's warnings follows it.
struct Status {
  u32 failed, tickets;
};

JJ bool fail(Status* status) { return (*(volatile u32*)&status->failed = 1), true; }
JJ bool has_failed(Status* status) { return *(volatile u32*)&status->failed; }

JJ void warn(Status* status, int site, u32 flag) {
  u32* flags = (u32*)(status + 1) + site;
  if (!(*(volatile u32*)flags & flag)) atomicOr(flags, flag);
}

// It is seldom called, and from many places, so a copy at each would only slow the compiler down.
__device__ __noinline__ inline void warn_float(Status* status, int site, f64 x, f64 a, f64 b, f64 c) {
  if (x != x) {
    if (a == a && b == b && c == c) warn(status, site, 1);
  } else if (!finite(x) && finite(a) && finite(b) && finite(c)) {
    warn(status, site, a == 0 || b == 0 || c == 0 ? 2 : 4);
  }
}

// Teams: one thread, a warp, or a block.

template <int TEAM> JJ int member() { return threadIdx.x % TEAM; }
template <int TEAM> JJ idx team() { return idx(blockIdx.x) * (BLOCK / TEAM) + threadIdx.x / TEAM; }
template <int TEAM> JJ idx teams() { return idx(gridDim.x) * (BLOCK / TEAM); }

template <int TEAM> JJ void meet() {
  if (TEAM == WARP) __syncwarp();
  if (TEAM == BLOCK) __syncthreads();
}

template <int TEAM> JJ bool any(bool x) {
  return TEAM == BLOCK ? __syncthreads_or(x) : TEAM == WARP ? __any_sync(LANES, x) : x;
}

// Returns another lane's value, which may be a structure.
template <class T> JJ T shuffle(const T& x, int lane) {
  u32 words[(sizeof(T) + 3) / 4] = {};
  memcpy(words, &x, sizeof(T));
  for (u32& word : words) word = __shfl_sync(LANES, word, lane);
  T theirs;
  memcpy(&theirs, words, sizeof(T));
  return theirs;
}

// Gives each thread of a team the merger of all their values, grouped alike in every run.
template <int TEAM, class T, class Merge> JJ T reduce(T x, Merge merge) {
  const int lane = member<WARP>();
  for (int gap = WARP / 2; gap; gap /= 2) {
    const T theirs = shuffle(x, (lane + gap) % WARP);
    if (lane < gap) x = merge(x, theirs);
  }
  if constexpr (TEAM == WARP) {
    return shuffle(x, 0);
  } else {
    __shared__ T warps[BLOCK / WARP];
    if (lane == 0) warps[threadIdx.x / WARP] = x;
    __syncthreads();
    x = warps[0];
    for (int warp = 1; warp < BLOCK / WARP; warp++) x = merge(x, warps[warp]);
    __syncthreads();
    return x;
  }
}

// Gives each lane the merger of `start` and the values of the lanes before it.
template <class T, class Merge> JJ T before(T x, const T& start, Merge merge) {
  const int lane = member<WARP>();
  if (lane == 0) x = merge(start, x);
  for (int gap = 1; gap < WARP; gap *= 2) {
    const T theirs = shuffle(x, (lane + WARP - gap) % WARP);
    if (lane >= gap) x = merge(theirs, x);
  }
  x = shuffle(x, (lane + WARP - 1) % WARP);
  return lane ? x : start;
}

// Merges the values of the whole grid. It is true in one thread, of the block that finishes last.
template <class T, class Merge> JJ bool gather(T& x, const T& neutral, Merge merge, Status* status, u64* partials) {
  constexpr int WORDS = sizeof(T) / 8;
  u64 words[WORDS];
  x = reduce<BLOCK>(x, merge);
  bool is_last = false;
  if (threadIdx.x == 0) {
    memcpy(words, &x, sizeof(T));
    for (int n = 0; n < WORDS; n++) ((volatile u64*)partials)[blockIdx.x * WORDS + n] = words[n];
    __threadfence();
    is_last = atomicAdd(&status->tickets, 1u) == gridDim.x - 1;
  }
  if (!any<BLOCK>(is_last)) return false;
  __threadfence();
  x = neutral;
  for (u32 block = threadIdx.x; block < gridDim.x; block += BLOCK) {
    for (int n = 0; n < WORDS; n++) words[n] = ((volatile u64*)partials)[block * WORDS + n];
    T theirs;
    memcpy(&theirs, words, sizeof(T));
    x = merge(x, theirs);
  }
  x = reduce<BLOCK>(x, merge);
  if (threadIdx.x == 0) status->tickets = 0;
  return threadIdx.x == 0;
}

}  // namespace jj
