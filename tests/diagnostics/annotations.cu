// CUDA's annotations reach the PTX, or are refused.
// DEFINE: %{ptx} = %cuda --cuda-device-only --cuda-gpu-arch=sm_90a -Werror -S %s
// RUN: %{ptx} -O2 -o - | FileCheck %s
// RUN: rm -rf %t && mkdir %t && cd %t && %{ptx} -O0 -save-temps -fpass-plugin=%plugin -o - | FileCheck %s
// RUN: %{ptx} -DDROPPED -Wno-unknown-attributes -Wno-ignored-attributes -o /dev/null -Xclang -verify=dropped
// RUN: %verify=pipeline -DPIPELINE %s

// CHECK-LABEL: .entry plain(
// CHECK: .explicitcluster
// CHECK-NEXT: .reqnctapercluster 2, 1, 1
extern "C" __global__ void __cluster_dims__(2, 1, 1) plain() {}

// CHECK-LABEL: .entry {{.*}}declared
// CHECK: .reqnctapercluster 1, 4
namespace outer {
__global__ void __cluster_dims__(1, 4) declared();
__global__ void declared() {}
}  // namespace outer

// CHECK-LABEL: .entry {{.*}}member
// CHECK: .reqnctapercluster 8
struct holder {
  static __global__ __attribute__((used)) void __cluster_dims__(8) member() {}
};

// CHECK-LABEL: .entry {{.*}}limited
// CHECK: .maxnreg 40
constexpr int registers = 40;
__global__ void __maxnreg__(registers) limited() {}

// CHECK-LABEL: .entry {{.*}}bounded
// CHECK: .maxclusterrank 4
__global__ void __launch_bounds__(128, 1, 4) bounded() {}

// CHECK-LABEL: .entry {{.*}}generic{{.*}}Li2E
// CHECK-DAG: .maxnreg 64
// CHECK-DAG: .reqnctapercluster 2, 2, 1
// CHECK-LABEL: .entry {{.*}}generic{{.*}}Li4E
// CHECK-DAG: .maxnreg 128
// CHECK-DAG: .reqnctapercluster 4, 2, 1
template <int N> __global__ void __cluster_dims__(N, 2, 1) __maxnreg__(32 * N) generic() {}
template __global__ void generic<2>();
void start() { generic<4><<<dim3(4, 2), 1>>>(); }

#ifdef DROPPED
// dropped-error@+1 {{Clang ignores __managed__; use cudaMallocManaged, or build with nvcc [mathdx-annotation]}}
__device__ __managed__ int counter;
// dropped-error@+1 {{Clang ignores __block_size__}}
__global__ void __block_size__((32)) sized() {}
#endif

#ifdef PIPELINE
#include "common.hpp"
// pipeline-error@+1 {{a kernel with a pipeline takes no __cluster_dims__; use the key 'cluster' [mathdx-annotation]}}
[[mathdx::matmul(mm, piped)]] __global__ void __cluster_dims__(2) clustered(device_pipeline<float> p) {}
// pipeline-error@+1 {{a kernel with a pipeline takes no __maxnreg__}}
[[mathdx::matmul(mm, piped)]] __global__ void __maxnreg__(64) starved(device_pipeline<float> p) {}
[[mathdx::matmul(mm, small)]] __global__ void __cluster_dims__(2) __maxnreg__(64) fine() {}
#endif
