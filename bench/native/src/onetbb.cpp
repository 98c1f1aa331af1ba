#include <tbb/global_control.h>
#include <tbb/parallel_invoke.h>
#include <tbb/task_group.h>

long fib(long n) {
  if (n < 2) return n;
  long a, b;
  tbb::parallel_invoke([&] { a = fib(n - 1); }, [&] { b = fib(n - 2); });
  return a + b;
}

int main(int, char** argv) {
  Args args(argv);
  tbb::global_control limit(tbb::global_control::max_allowed_parallelism, args.threads);
  if (args.workload == "fib") {
    measure(args, [&] {
      if (fib(args.size) < 1) abort();
    });
    return 0;
  }
  tbb::task_group group;
  measure(args, [&] {
    for (long i = 0; i < args.size; i++) group.run([] {});
    group.wait();
  });
}
