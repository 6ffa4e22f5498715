// Plain MPI: peer REDUCTIONS BYTES REPEATS... Prints, for each size, the seconds of one MPI_Get and
// of one MPI_Allreduce.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_BYTES = 4 << 20 };

static double time_get(MPI_Win window, float *into, int bytes, int repeats) {
  double start = MPI_Wtime();
  for (int i = 0; i < repeats; i++) {
    MPI_Get(into, bytes, MPI_BYTE, 1, 0, bytes, MPI_BYTE, window);
    MPI_Win_flush(1, window);
  }
  return (MPI_Wtime() - start) / repeats;
}

// Each rank writes its data afresh, as it would in a real program.
static double time_allreduce(float *data, const float *fresh, int bytes, int repeats) {
  MPI_Barrier(MPI_COMM_WORLD);
  double start = MPI_Wtime();
  for (int i = 0; i < repeats; i++) {
    memcpy(data, fresh, (size_t)bytes);
    MPI_Allreduce(MPI_IN_PLACE, data, bytes / 4, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
  }
  if (data[bytes / 4 - 1] != 3) MPI_Abort(MPI_COMM_WORLD, 1);
  return (MPI_Wtime() - start) / repeats;
}

int main(int argc, char **argv) {
  int rank, reductions = (int)strtol(argv[1], NULL, 10);
  float *shared, *own = aligned_alloc(4096, MOST_BYTES);
  MPI_Win window;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Win_allocate(MOST_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &shared, &window);
  for (int i = 0; i < MOST_BYTES / 4; i++) shared[i] = own[i] = (float)rank + 1;
  MPI_Win_lock_all(0, window);
  MPI_Barrier(MPI_COMM_WORLD);
  for (int i = 2; i + 1 < argc; i += 2) {
    int bytes = (int)strtol(argv[i], NULL, 10), repeats = (int)strtol(argv[i + 1], NULL, 10);
    double get = 0;
    for (int warm = 0; rank == 0 && warm < 2; warm++) get = time_get(window, own, bytes, repeats);
    if (rank == 0 && own[bytes / 4 - 1] != 2) MPI_Abort(MPI_COMM_WORLD, 1);
    time_allreduce(own, shared, bytes, 2);
    double reduce = time_allreduce(own, shared, bytes, reductions);
    if (rank == 0) printf("%g %g\n", get, reduce);
  }
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  return MPI_Finalize();
}
