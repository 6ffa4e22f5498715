// Writes the C++ of a lowered module.
#include "ptoc/tools.h"

int main(int argc, char **argv) { return pto_translate_main(argc, argv); }
