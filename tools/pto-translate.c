// Writes the C++ of a lowered module.
#include "bridge/bridge.h"
#include "ir/names.h"
#include "ptoc/compiler.h"

int main(int argc, char **argv) { return br_translate_main(argc, argv); }
