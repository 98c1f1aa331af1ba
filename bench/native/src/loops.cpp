#if defined(_OPENMP)
#include <omp.h>
#elif defined(PTHREADPOOL)
#include <pthreadpool.h>
#elif defined(ONETBB)
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#endif

// The same arithmetic as MixAll in internal/work.
__attribute__((noinline)) void mix_all(void* data, size_t first, size_t count) {
  const uint64_t odd = 0x9e3779b97f4a7c15;
  uint64_t* v = static_cast<uint64_t*>(data) + first;
  for (size_t i = 0; i < count; i++) {
    uint64_t x = v[i];
    x = (x ^ x >> 29) * odd;
    x = (x ^ x >> 31) * odd;
    x = (x ^ x >> 29) * odd;
    x = (x ^ x >> 31) * odd;
    v[i] = x + 1;
  }
}

int main(int, char** argv) {
  Args args(argv);
  const size_t n = args.size;
  void* v = aligned_alloc(128, (n + 15) / 16 * 128);
  for (size_t i = 0; i < n; i++) static_cast<uint64_t*>(v)[i] = 0;
  // Parts of whole cache lines, so that threads do not write to the same one.
  [[maybe_unused]] const size_t part = ((n + args.threads - 1) / args.threads + 7) / 8 * 8;
  [[maybe_unused]] auto run_part = [=](size_t i) {
    if (size_t first = i * part; first < n) mix_all(v, first, n - first < part ? n - first : part);
  };
#if defined(_OPENMP)
  omp_set_num_threads(args.threads);
  measure(args, [=] {
#pragma omp parallel
    run_part(omp_get_thread_num());
  });
#elif defined(PTHREADPOOL)
  pthreadpool_t pool = pthreadpool_create(args.threads);
  measure(args, [=] { pthreadpool_parallelize_1d_tile_1d(pool, mix_all, v, n, part, 0); });
#elif defined(ONETBB)
  tbb::global_control limit(tbb::global_control::max_allowed_parallelism, args.threads);
  measure(args, [=] { tbb::parallel_for(0L, args.threads, run_part, tbb::static_partitioner()); });
#else
  measure(args, [=] { mix_all(v, 0, n); });
#endif
}
