// A load, one function of cuSolverDx and a store. build_peers.py defines the macros and links the function in.

enum class Kind { cholesky, qr, lu, trsm };

using Real = REAL;
// What is moved at once. A thread that factors a matrix of its own reads single elements, so it needs an odd pitch.
using Unit = UNIT;
constexpr Kind kind = Kind::KIND;
constexpr int n = ORDER, matrices = MATRICES, threads = THREADS;
constexpr bool by_thread = BY_THREAD;

constexpr int per_unit = sizeof(Unit) / sizeof(Real), units = n * n / per_unit;
constexpr int pitch = units + (by_thread ? 1 : 0);

extern "C" __device__ void cholesky(Real* a, int* info);
extern "C" __device__ void qr(Real* a, Real* tau);
extern "C" __device__ void lu(Real* a, int* pivots, int* info);
extern "C" __device__ void trsm(const Real* a, Real* b);

// Calls move(index in shared memory, index in global memory). A triangle is moved in whole sectors.
template <class Move>
__device__ __forceinline__ void for_each_unit(bool triangle, Move move) {
  constexpr unsigned per_sector = 32 / sizeof(Real);
#pragma unroll 8
  for (unsigned i = threadIdx.x; i < matrices * units; i += threads) {
    const unsigned element = i % units * per_unit;
    if (triangle && (element % n | (per_sector - 1)) < element / n) continue;
    move(i / units * pitch + i % units, size_t{blockIdx.x} * matrices * units + i);
  }
}

__device__ __forceinline__ void start_load(Unit* tile, const Unit* source, bool triangle) {
  for_each_unit(triangle, [&](unsigned to, size_t from) {
    const auto address = static_cast<unsigned>(__cvta_generic_to_shared(tile + to));
    if constexpr (sizeof(Unit) == 16) {
      asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(address), "l"(source + from) : "memory");
    } else {
      asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(address), "l"(source + from), "n"(sizeof(Unit))
                   : "memory");
    }
  });
}

__device__ __forceinline__ void store(Unit* target, const Unit* tile, bool triangle) {
  for_each_unit(triangle, [&](unsigned from, size_t to) { target[to] = tile[from]; });
}

template <int PerMatrix, class T>
__device__ __forceinline__ void store_packed(void* target, const T* tile) {
  constexpr int count = matrices * PerMatrix;
  for (int i = threadIdx.x; i < count; i += threads) static_cast<T*>(target)[size_t{blockIdx.x} * count + i] = tile[i];
}

extern "C" __global__ void __launch_bounds__(threads) peer(Unit* a, Unit* b, int* info, int triangle) {
  extern __shared__ __align__(16) Unit tile[];
  Unit* rest = tile + matrices * pitch;  // right-hand sides, tau, or pivots and statuses
  const bool lower = (kind == Kind::cholesky || kind == Kind::trsm) && triangle;

  start_load(tile, a, lower);
  if constexpr (kind == Kind::trsm) start_load(rest, b, false);
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();

  const int own = by_thread ? threadIdx.x : 0;
  auto* matrix = reinterpret_cast<Real*>(tile + own * pitch);
  auto* tau = reinterpret_cast<Real*>(rest);
  auto* pivots = reinterpret_cast<int*>(rest);
  int* statuses = pivots + (kind == Kind::lu ? matrices * n : 0);
  if constexpr (kind == Kind::cholesky) cholesky(matrix, statuses + own);
  if constexpr (kind == Kind::qr) qr(matrix, tau + own * n);
  if constexpr (kind == Kind::lu) lu(matrix, pivots + own * n, statuses + own);
  if constexpr (kind == Kind::trsm) trsm(matrix, reinterpret_cast<Real*>(rest + own * pitch));
  __syncthreads();

  if constexpr (kind == Kind::trsm) store(b, rest, false);
  if constexpr (kind != Kind::trsm) store(a, tile, lower);
  if constexpr (kind == Kind::qr) store_packed<n>(b, tau);
  if constexpr (kind == Kind::lu) store_packed<n>(b, pivots);
  if constexpr (kind == Kind::cholesky || kind == Kind::lu) store_packed<1>(info, statuses);
}
