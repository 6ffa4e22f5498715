#include "ptoc/chips.h"

const PtoChipTraits pto_chips[PTO_CHIP_COUNT] = {
    [PTO_CHIP_A2A3] = {"a2a3", .clusters = 24},
    [PTO_CHIP_A5] = {"a5", .clusters = 36, .vector_in_order = true, .joins_cores = true,
                     .has_registers = true, .has_mutexes = true},
    [PTO_CHIP_CPU] = {"cpu", .is_host = true, .vector_in_order = true},
};
