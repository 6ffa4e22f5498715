#!/bin/bash
# clang, for CXX, with pto-isa's headers precompiled once for each set of flags. That halves the time
# of a sweep. PRECOMPILED names a folder for them, which must be emptied when any header changes.
clang=$(command -v clang++-22 || command -v clang++)
[[ " $* " == *" ptoc/device/prelude.hpp "* ]] || exec "$clang" "$@"
flags=()
for word; do
  case $word in
  -Dkernel_entry=* | -Dpto_kernel_* | -fsyntax-only) ;;
  -[DIOf]* | -std=*) flags+=("$word") ;;
  esac
done
header=$PRECOMPILED/$(cksum <<<"${flags[*]}" | cut -d' ' -f1).pch
(
  flock 9
  [[ -f $header ]] || "$clang" "${flags[@]}" -w -fpch-instantiate-templates -x c++-header - \
    -o "$header" <<<'#include "ptoc/device/prelude.hpp"'
) 9>"$header.lock" || exit
exec "$clang" -include-pch "$header" "$@"
