// Put in front of each driver. Arguments: workload, size, threads, repeats.
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

struct Args {
  std::string workload;
  long size, threads, repeats;
  explicit Args(char** argv)
      : workload(argv[1]), size(atol(argv[2])), threads(atol(argv[3])), repeats(atol(argv[4])) {}
};

// Prints the time of the repeats, once threads have started and settled.
template <class F>
void measure(const Args& args, F once) {
  using clock = std::chrono::steady_clock;
  once();
  for (auto warm = clock::now() + std::chrono::milliseconds(15); clock::now() < warm;) once();
  auto began = clock::now();
  for (long i = 0; i < args.repeats; i++) once();
  printf("%lldns", (long long)std::chrono::nanoseconds(clock::now() - began).count());
}
