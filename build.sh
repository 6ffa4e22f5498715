#!/usr/bin/env bash
# Installs what is missing and builds ptoc: tools in build/bin, the Python package in .venv.
set -euo pipefail
cd "$(dirname "$(readlink -f "$0")")"

usage() {
  cat <<'END'
usage: ./build.sh [JOB [ARGUMENT...]]

Installs what is missing, builds, and then does the job:
  demo      runs a transformer block and compares it with NumPy
  test      runs the lit, cmocka and pytest suites; arguments go to pytest
  bench     runs the benchmarks; arguments go to bench/run.py
  docs      builds the manual and its generated reference into build/docs
  lint      checks the format and runs the linters
  sanitize  runs lit and cmocka under ASan and UBSan, and the task runtime's tests under TSan
  fuzz      fuzzes the readers of files; arguments go to test/fuzz/run.py

MLIR_DIR names another MLIR 22 (the folder of MLIRConfig.cmake), and PYTHON the Python for .venv.
END
}

system_packages=(clang-22 lld-22 cmake ninja-build libzstd-dev zlib1g-dev libcjson-dev
  libcmocka-dev graphviz python3-venv python3-dev)
mlir_packages=(libmlir-22-dev mlir-22-tools llvm-22-dev llvm-22-tools)
mpi_packages=(libopenmpi-dev openmpi-bin) # only programs with several ranks need them
python_packages=(numpy ml_dtypes)
test_packages=(pytest pytest-xdist hypothesis ipython scikit-build-core torch==2.13.0 transformers==5.27.1 "safetensors>=0.8")
# Pinned, because a new release brings new findings.
lint_packages=(ruff==0.17.8 mypy==2.5.0 "pyright[nodejs]==1.1.414")
docs_packages=(sphinx myst-parser furo)
source_folders=(bench cann core dialects examples include lib python runtime test tools)
python=$PWD/.venv/bin/python

die() {
  echo "build.sh: $*" >&2
  exit 1
}

install_system_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "build.sh: there is no apt-get, so see third_party/README.md for what to install" >&2
    return
  fi
  local package missing=() root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -cx installed) != 0 ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  # An unrelated source that fails to update need not stop the install.
  "${root[@]}" apt-get update -qq || true
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" ||
    die "could not install ${missing[*]}. Debian 12 has LLVM 22 in bookworm-security."
}

install_python_packages() {
  if ! "$python" -c 'import pip' 2>/dev/null; then
    # The system's Python is the one whose headers python3-dev holds.
    local base=/usr/bin/python3
    [[ -x $base ]] || base=python3
    "${PYTHON:-$base}" -m venv --clear .venv
  fi
  # pip asks no index when everything is there already.
  "$python" -m pip install --quiet --disable-pip-version-check "$@"
}

# Quiet unless it fails.
configure() {
  local output
  output=$(cmake -G Ninja -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22 "$@" 2>&1) ||
    die "$output"
}

build() {
  configure -S . -B build -DPython_EXECUTABLE="$python" ${MLIR_DIR:+-DMLIR_DIR="$MLIR_DIR"}
  cmake --build build
  cp build/python/ptoc.pth "$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')"
}

job_demo() { "$python" examples/transformer_block.py "$@"; }

job_docs() { "$python" tools/docs/build_site.py "$@"; }

job_bench() { "$python" bench/run.py "$@"; }

# Runs every command, so that one failure does not hide the next.
run_all() {
  local command failed=()
  for command in "${commands[@]}"; do
    echo "== ${command//_/ }"
    "$command" "$@" || failed+=("${command//_/ }")
  done
  ((${#failed[@]} == 0)) || die "failed: $(IFS=,; echo "${failed[*]}")"
}

lit_tests_of() { cmake --build "$1" --target check-lit; }
cmocka_tests_of() { ctest --test-dir "$@" --output-on-failure --no-tests=error --parallel "$(nproc)"; }

lit_tests() { lit_tests_of build; }
cmocka_tests() { cmocka_tests_of build; }
python_tests() { "$python" -m pytest --numprocesses=auto --maxprocesses=8 --dist=loadfile "$@"; }

job_test() {
  local commands=(lit_tests cmocka_tests python_tests)
  run_all "$@"
}

# build_sanitized SOURCE FOLDER SANITIZERS TARGET: the compiler's C++ comes from the plain build.
build_sanitized() {
  configure -S "$1" -B "$2" -DPTO_SANITIZE="$3" -DPTO_PLAIN_BUILD="$PWD/build" \
    -DCMAKE_BUILD_TYPE=Sanitized -DCMAKE_C_FLAGS=-O1 -DPython_EXECUTABLE="$python" \
    ${MLIR_DIR:+-DMLIR_DIR="$MLIR_DIR"}
  cmake --build "$2" --target "$4"
}

# A finding aborts, since a test that expects an error would take any exit status for that error.
set_sanitizer_options() {
  export ASAN_OPTIONS=abort_on_error=1:allocator_may_return_null=1
  export UBSAN_OPTIONS=abort_on_error=1:print_stacktrace=1
  export TSAN_OPTIONS=allocator_may_return_null=1:die_after_fork=0
}

lit_under_asan() { lit_tests_of build/asan; }
cmocka_under_asan() { cmocka_tests_of build/asan; }
tasks_under_tsan() { cmocka_tests_of build/tsan -R '^task_'; }

job_sanitize() {
  build_sanitized . build/asan address,undefined all
  build_sanitized runtime build/tsan thread task_tests
  set_sanitizer_options
  local commands=(lit_under_asan cmocka_under_asan tasks_under_tsan)
  run_all
}

job_fuzz() {
  build_sanitized . build/fuzz address,undefined,fuzzer-no-link test/fuzz/all
  set_sanitizer_options
  "$python" test/fuzz/run.py "$@"
}

c_format() {
  find "${source_folders[@]}" -type f \( -name '*.[ch]' -o -name '*.[ch]pp' -o -name '*.js' \) -print0 |
    xargs -0 clang-format-22 --dry-run --Werror
}
c_lint() { run-clang-tidy-22 -p build -quiet -hide-progress -j "$(nproc)"; }
folder_layers() { "$python" test/layers.py; }
python_format() { "$python" -m ruff format --check .; }
python_lint() { "$python" -m ruff check .; }
python_types() { "$python" -m mypy; }
# As a user's editor sees them; the `type: ignore`s in misspelt.py must all be needed.
example_types() {
  "$python" -m mypy --config-file= --check-untyped-defs --warn-unused-ignores \
    --follow-imports=silent --cache-dir=build/mypy examples/*.py examples/llama \
    examples/operator/*/*/*.py test/python/misspelt.py &&
    "$python" -m pyright --pythonpath "$python"
}

job_lint() {
  local commands=(c_format c_lint folder_layers python_format python_lint python_types example_types)
  run_all
}

job=${1:-}
case $job in
"" | demo) ;;
test | bench)
  system_packages+=("${mpi_packages[@]}" g++ chromium pkgconf)
  python_packages+=("${test_packages[@]}")
  [[ $job == test ]] || python_packages+=(gguf matplotlib onnx onnxruntime)
  ;;
docs) python_packages+=("${docs_packages[@]}") ;;
lint)
  system_packages+=("${mpi_packages[@]}" clang-format-22 clang-tidy-22)
  python_packages+=("${lint_packages[@]}" huggingface_hub jinja2 safetensors tokenizers)
  ;;
sanitize | fuzz) system_packages+=(libclang-rt-22-dev) ;;
-h | --help | help)
  usage
  exit
  ;;
*)
  usage >&2
  die "there is no job '$job'"
  ;;
esac
[[ -n ${MLIR_DIR:-} ]] || system_packages+=("${mlir_packages[@]}")

install_system_packages "${system_packages[@]}"
install_python_packages "${python_packages[@]}"
build
[[ -z $job ]] || "job_$job" "${@:2}"
