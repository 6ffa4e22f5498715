// What the task runtime's tests share.
#ifndef TEST_HARNESS_H
#define TEST_HARNESS_H

#include "ptoc/block.h"
#include "ptoc/runtime.h"
#include "relay.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_contains(text, part)                                                                \
  do {                                                                                             \
    if (!strstr(text, part)) fail_msg("\"%s\" lacks \"%s\"", text, part);                          \
  } while (0)

// A path in the test's own directory, which goes at exit. Valid until the next call.
const char *scratch_path(const char *name);
void write_file(const char *path, const void *data, size_t size);
char *read_file(const char *path, size_t *out_size); // the caller frees it

// Opens `library` under a manifest in which ' stands for ".
PtoProgram *open_manifest(const char *library, const char *manifest, PtoError *error);

// The relay as an a2a3 program with these parameters. Its kernels are first, second, third, cube.
PtoProgram *open_relay(const char *parameters);

// The relay's usual arguments: `grid`, which it may write, and `table`, which it may not.
enum { ROWS = 96, COLUMNS = 96, TABLE = 4 };
typedef struct {
  uint32_t cells[ROWS][COLUMNS];
} Grid;

extern Grid grid;
extern PtoError failure;

// The first sets nothing up, so that threads can call it; the others start from a zeroed `grid`.
bool run_on(Grid *cells, PtoRunOptions options, PtoError *error);
void expect_success(Entry *entry, PtoRunOptions options);
double modelled_us(Entry *entry); // how long the chip's kernels would take
void expect_failure(Entry *entry, PtoRunOptions options, const char *message_part);

#define THREADS(count) ((PtoRunOptions){.threads = (count)})

// Orchestration, briefly. Unlike the C++ interface, `kernels` counts from 1 so that 0 is none.
#define KERNEL(id) ((id) + 1)

typedef struct {
  PtoUse use;
  const void *tensor;
} Use;

typedef struct {
  int32_t cube, vector, second_vector;
  int64_t blocks; // 0 is one
  bool sync_start;
  Use uses[4];
  uint64_t scalars[4];
  const PtoTaskId *after;
  uint32_t after_count;
  PtoPredicate predicate;
  const PtoTensor **created;
} Submission;

#define SUBMIT(...) submit(&(Submission){__VA_ARGS__}, (PtoTaskSite){__FILE_NAME__, __LINE__})
PtoTaskId submit(const Submission *submission, PtoTaskSite site);

PtoTensor window(const PtoTensor *tensor, uint32_t row, uint32_t column, uint32_t rows,
                 uint32_t columns);
const PtoTensor *allocate(uint32_t rows, uint32_t columns); // of i32

// For kernels: the first element of the tensor in a slot.
uint32_t *first_element(const int64_t *args, int slot);

// Spins until `count` callers have met here, which shows that they run at once. Gives up, and
// returns false, after some seconds.
bool meet(atomic_int *arrived, int count);

#endif
