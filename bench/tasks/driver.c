// Times program.cpp, and the same graphs as OpenMP tasks: driver PROGRAM_DIRECTORY THREADS.
#include "ptoc/runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { ROWS = 80, COLUMNS = 100, CELLS = ROWS * COLUMNS, MILLION = 1000 * 1000, MAX_ROUNDS = 2001 };

static PtoProgram *program;
static int threads;
static int32_t cells[CELLS], order[MILLION];

static void die(const char *message) {
  (void)fprintf(stderr, "%s\n", message);
  exit(1);
}

static void run_ptoc(int count) {
  PtoArgument arguments[] = {{PTO_I32, 2, {ROWS, COLUMNS}, {cells}},
                             {PTO_I32, 1, {count}, {order}}};
  PtoError error;
  if (!pto_program_run(program, arguments, 2, (PtoRunOptions){.threads = threads}, &error))
    die(error.message);
}

static void run_openmp(int count) {
#pragma omp parallel num_threads(threads)
#pragma omp single
  for (int i = 0; i < count; i++) {
    int32_t *cell = &cells[order[i]];
#pragma omp task depend(inout : *cell) firstprivate(cell)
    ++*cell;
  }
}

static double microseconds(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// The median time for each task. Afterwards, every cell must have counted its tasks.
static double measure(void (*run)(int count), int count, int rounds) {
  static double times[MAX_ROUNDS];
  usleep(100 * 1000); // lets the other runtime's threads stop spinning
  memset(cells, 0, sizeof cells);
  for (int round = 0; round < rounds; round++) {
    double start = microseconds();
    run(count);
    times[round] = (microseconds() - start) / count;
  }
  for (int i = 0; i < count; i++) cells[order[i]] -= rounds;
  for (int i = 0; i < CELLS; i++)
    if (cells[i] != 0) die("wrong result");
  qsort(times, (size_t)rounds, sizeof *times, compare);
  return times[rounds / 2];
}

static void report(const char *name, int count, int rounds) {
  double ours = measure(run_ptoc, count, rounds), peer = measure(run_openmp, count, rounds);
  printf("%-32s %7d %9.2f %9.2f %6.2fx\n", name, threads, ours, peer, peer / ours);
}

// getrusage would count the peak of the process that started this one.
static long peak_kib(void) {
  FILE *status = fopen("/proc/self/status", "r");
  if (!status) die("cannot read /proc/self/status");
  char line[256] = "";
  while (fgets(line, sizeof line, status) && strncmp(line, "VmHWM:", 6) != 0) continue;
  (void)fclose(status);
  return strtol(line + 6, NULL, 10);
}

int main(int argc, char **argv) {
  PtoError error;
  if (argc != 3) die("usage: driver PROGRAM_DIRECTORY THREADS");
  if (!(program = pto_program_open(argv[1], &error))) die(error.message);
  threads = (int)strtol(argv[2], NULL, 10);

  // First, while the peak of resident memory is still ours alone.
  for (int i = 0; i < MILLION; i++) order[i] = i % CELLS;
  long before = peak_kib();
  double each = measure(run_ptoc, MILLION, 1);
  printf("%-32s %7d %9.2f   peak memory grew by %.1f MiB\n", "a million tasks in one scope",
         threads, each, (double)(peak_kib() - before) / 1024);

  report("8,000 views of one buffer", CELLS, 41);
  for (int i = 0; i < CELLS; i++) {
    int other = (int)(random() % (i + 1));
    order[i] = order[other];
    order[other] = i;
  }
  report("the same, shuffled", CELLS, 41);
  memset(order, 0, sizeof order);
  report("a chain of 2,000", 2000, 101);
  report("a run of one task", 1, MAX_ROUNDS);
  pto_program_close(program);
  return 0;
}
