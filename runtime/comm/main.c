// pto-rank: one simulated chip, as a process that pto_ranks_start starts.
#include "ptoc/ranks.h"

int main(int argc, char **argv) { return pto_rank_main(argc, argv); }
