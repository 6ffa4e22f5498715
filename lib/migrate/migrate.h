// Brings saved IR up to the current format. No pass, verifier or emitter knows an older one.
#ifndef PTO_MIGRATE_MIGRATE_H
#define PTO_MIGRATE_MIGRATE_H

#include "ir/ir.h"

enum { IR_FORMAT = 2 };

// The module must verify. False after an error, such as a format that is too new.
bool migrate(Op module);

#endif
