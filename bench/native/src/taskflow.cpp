#include <taskflow/taskflow.hpp>

// Each cell follows the one above it and the one to its left.
void wavefront(tf::Taskflow& flow, std::vector<tf::Task>& cells, long side) {
  for (long i = 0; i < side * side; i++) {
    cells[i] = flow.emplace([] {});
    if (i >= side) cells[i - side].precede(cells[i]);
    if (i % side > 0) cells[i - 1].precede(cells[i]);
  }
}

int main(int, char** argv) {
  Args args(argv);
  std::vector<tf::Task> cells(args.size * args.size);
  tf::Executor executor(args.threads);
  if (args.workload == "build") {
    measure(args, [&] {
      tf::Taskflow flow;
      wavefront(flow, cells, args.size);
      executor.run(flow).wait();
    });
    return 0;
  }
  tf::Taskflow flow;
  wavefront(flow, cells, args.size);
  measure(args, [&] { executor.run(flow).wait(); });
}
