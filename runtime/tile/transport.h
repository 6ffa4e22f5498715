// What the runtime asks of MPI. mpi.c is a library of its own, so that one rank never loads it.
// Any thread may call these. An error of MPI's ends every rank.
#ifndef PTO_TILE_TRANSPORT_H
#define PTO_TILE_TRANSPORT_H

#include "ptoc/ranks.h"

typedef struct {
  int rank, count;
  int on_machine; // how many ranks share this one's CPUs
  bool networked; // some ranks share no memory
} Membership;

// total[i] = f(total[i], more[i])
typedef void Combiner(void *total, const void *more, size_t count);

typedef enum { TO_RANK, TO_HOST } Way;

typedef struct {
  // Ranks share memory in groups of at most `per_host`, and only on one machine.
  Membership (*join)(int per_host);
  void (*leave)(void);
  void (*abort)(void);

  // Every rank calls these at once.
  void (*gather)(const void *own, void *out_all, size_t size);
  // Sets the windows that this rank can map, and NULL for the rest. False if there is no room.
  bool (*open)(size_t size, char *out_windows[]);
  void (*close)(void);
  void (*collect)(const PtoCollective *collective, char *window, size_t element_size,
                  Combiner *combine);

  // For a networked world. Copies are complete after the next flush; updates at once.
  void (*get)(void *to, int rank, size_t offset, size_t size);
  void (*put)(const void *from, int rank, size_t offset, size_t size);
  void (*flush)(void);
  int32_t (*update)(int rank, size_t offset, PtoNotification how, int32_t value); // the old value

  // Between the host, which is in the process of rank 0, and another rank.
  void (*send)(Way way, int rank, const void *data, size_t size);
  void (*receive)(Way way, int rank, void *data, size_t size);
  bool (*has_mail)(Way way, int rank);
} Transport;

#define TRANSPORT_LIBRARY "libpto_mpi.so"
#define TRANSPORT_SYMBOL "pto_transport"

#endif
