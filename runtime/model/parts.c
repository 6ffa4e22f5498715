// The products that are made of each chip.
#include "ptoc/chips.h"
#include "task/support.h"

#include <string.h>

// ptoc/timing.h says where the numbers come from.
static const PtoSoc parts[] = {
    {"Ascend910_93", PTO_CHIP_A2A3, 24, 64, ""},
    {"Ascend910B1", PTO_CHIP_A2A3, 24, 64, ""},
    {"Ascend910B2", PTO_CHIP_A2A3, 24, 64, "clock_ghz=1.8"},
    {"Ascend910B3", PTO_CHIP_A2A3, 20, 64, "clock_ghz=1.8"},
    {"Ascend910B4", PTO_CHIP_A2A3, 20, 32, "clock_ghz=1.65,l2_mib=96,hbm_rate=420"},
    {"Ascend950DT", PTO_CHIP_A5, 32, 96, ""},
    {"Ascend950PR", PTO_CHIP_A5, 32, 128, "hbm_rate=992"},
};

// A name may lack the maker's word, and may go on to say which bin or board it is.
static const PtoSoc *part_named(const char *name, PtoError *error) {
  static const size_t MAKER = sizeof "Ascend" - 1;
  const char *model = strncasecmp(name, "Ascend", MAKER) == 0 ? name + MAKER : name;
  if (strcasecmp(model, "A3") == 0) return parts;
  for (const PtoSoc *part = parts; part < parts + COUNT_OF(parts); part++)
    if (strncasecmp(model, part->name + MAKER, strlen(part->name + MAKER)) == 0) return part;
  PtoError names = {""};
  for (size_t i = 0; i < COUNT_OF(parts); i++) error_append(&names, ", %s", parts[i].name);
  pto_fail(error, "PTO_PART is '%.100s', but must be one of A3%s", name, names.message);
  return NULL;
}

const PtoSoc *pto_soc(PtoChip chip, PtoError *error) {
  const char *name = getenv("PTO_PART"), *target = getenv("PTO_TARGET");
  if (name && *name) {
    const PtoSoc *part = part_named(name, error);
    if (!part || part->chip == chip || chip == PTO_CHIP_COUNT) return part;
  }
  for (const PtoSoc *part = parts; part < parts + COUNT_OF(parts); part++)
    if (chip == PTO_CHIP_COUNT ? target && strcmp(target, pto_chips[part->chip].name) == 0
                               : part->chip == chip)
      return part;
  return parts;
}
