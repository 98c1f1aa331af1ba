#include <cblas.h>

int main(int, char** argv) {
  Args args(argv);
  if (args.workload == "kernel") return puts(openblas_get_corename()) < 0;
  // Aligned to a page, as Go's large slices are.
  double* x = static_cast<double*>(aligned_alloc(4096, (16 * args.size / 4096 + 1) * 4096));
  for (long i = 0; i < 2 * args.size; i++) x[i] = 1.0 / (i + 1);
  measure(args, [&] {
    if (cblas_ddot(args.size, x, 1, x + args.size, 1) < 0) abort();
  });
}
