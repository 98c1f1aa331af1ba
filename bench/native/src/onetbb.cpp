#include <tbb/global_control.h>
#include <tbb/parallel_invoke.h>
#include <tbb/parallel_sort.h>
#include <tbb/task_group.h>

#include <random>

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
  if (args.workload == "sort") {
    std::mt19937_64 bits(1);
    std::vector<double> input(args.size), v;
    for (double& x : input) x = std::uniform_real_distribution<double>()(bits);
    measure(args, [&] {
      v = input;
      tbb::parallel_sort(v.begin(), v.end());
    });
    return 0;
  }
  tbb::task_group group;
  measure(args, [&] {
    for (long i = 0; i < args.size; i++) group.run([] {});
    group.wait();
  });
}
