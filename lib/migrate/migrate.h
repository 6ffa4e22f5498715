// Brings saved IR up to the current format. No pass, verifier or emitter knows an older one.
#ifndef PTO_MIGRATE_MIGRATE_H
#define PTO_MIGRATE_MIGRATE_H

#include "ir/ir.h"

enum { IR_FORMAT = 2 };

// The module must verify. False after an error, such as a format that is too new.
bool migrate(Op module);

// Brings a module that was written for PTOAS, and is not yet verified, to ptoc's conventions.
void adopt_ptoas_conventions(Op module);
// Whether it was not: it is a saved program's IR, or a kernel of pypto_pro.
bool is_our_own(Op module);
// The reverse of adopting them, for a verified copy that is about to be written as .pto.
void follow_ptoas_conventions(Op module);
// Gives a module that has no target the one that its pto.device-spec implies.
void adopt_device_name(Op module);

#endif
