// Loads whose limit is known: loads matmul|copy|tiny|starved SECONDS
#include <cublas_v2.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>

namespace {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

constexpr int kSide = 8192;
constexpr size_t kElements = size_t{kSide} * kSide;

void check(bool ok, const char* what) {
  if (ok) return;
  std::fprintf(stderr, "loads: %s failed: %s\n", what, cudaGetErrorString(cudaGetLastError()));
  std::exit(1);
}

// Varied values: multiplying zeros draws far less power.
__global__ void fill(__half* matrix) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  matrix[i] = __float2half(static_cast<float>(i * 2654435761u % 2001) / 1000 - 1);
}

__global__ void copy(const float4* from, float4* to) {
  const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  to[i] = from[i];
}

// One warp, for about 50 microseconds: long enough that the launch queue never runs dry.
__global__ void tiny() {
  for (const long long start = clock64(); clock64() - start < 80'000;) {
  }
}

}  // namespace

int main(int argc, char** argv) {
  check(argc == 3, "reading the arguments");
  const std::string load = argv[1];
  // Three matrices, and together a copy far larger than any cache.
  __half* memory = nullptr;
  check(cudaMalloc(&memory, 4 * kElements * sizeof(__half)) == cudaSuccess, "cudaMalloc");
  fill<<<4 * kElements / 256, 256>>>(memory);
  cublasHandle_t blas = nullptr;
  check(cublasCreate(&blas) == CUBLAS_STATUS_SUCCESS, "cublasCreate");

  const auto multiply = [&] {
    const float one = 1, zero = 0;
    check(cublasGemmEx(blas, CUBLAS_OP_N, CUBLAS_OP_N, kSide, kSide, kSide, &one, memory, CUDA_R_16F, kSide,
                       memory + kElements, CUDA_R_16F, kSide, &zero, memory + 2 * kElements, CUDA_R_16F,
                       kSide, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_SUCCESS,
          "cublasGemmEx");
  };
  const auto move = [&] {
    constexpr size_t kVectors = 2 * kElements * sizeof(__half) / sizeof(float4);
    copy<<<kVectors / 256, 256>>>(reinterpret_cast<float4*>(memory),
                                  reinterpret_cast<float4*>(memory + 2 * kElements));
  };
  std::function<void()> launch = multiply;
  if (load == "copy") launch = move;
  if (load == "tiny") launch = [] { tiny<<<1, 32>>>(); };
  check(load == "matmul" || load == "copy" || load == "tiny" || load == "starved", "finding the load");

  const int launches = load == "starved" ? 1 : load == "tiny" ? 1000 : 20;
  for (const auto end = Clock::now() + Seconds(std::atof(argv[2])); Clock::now() < end;) {
    const auto begun = Clock::now();
    for (int i = 0; i < launches; ++i) launch();
    check(cudaDeviceSynchronize() == cudaSuccess, "a kernel");
    // A loader on one core, three times slower than the GPU.
    const auto prepared = Clock::now() + (load == "starved" ? 3 : 0) * (Clock::now() - begun);
    while (Clock::now() < prepared) {
    }
  }
  return 0;
}
