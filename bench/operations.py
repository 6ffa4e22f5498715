"""Every operation of the tensor language, beside the faster of PyTorch and ONNX Runtime.

usage: bench/operations.py [--targets cpu,a2a3] [--shapes large,small,ragged] [--save] [NAME...]
"""

import argparse
import csv
import inspect
import io
import statistics
import time
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
import torch

import pypto
from _measure import THREADS, prepare_process, wait_until_idle
from _operations import OPERATIONS, Case, Formula, Operation, assert_agree, case_of, listed

SHAPES = {"large": (1024, 3072), "small": (32, 768), "ragged": (333, 1001)}
TABLE = Path(__file__).resolve().parents[1] / "docs/reference/operations.csv"
Work = Callable[[], object]


def _kernel(formula: Formula, inputs: int, outputs: int, target: str) -> Any:
    def unary(a: Any, out: Any) -> None:
        out[:] = formula(a)

    def binary(a: Any, b: Any, out: Any) -> None:
        out[:] = formula(a, b)

    def ternary(a: Any, b: Any, c: Any, out: Any) -> None:
        out[:] = formula(a, b, c)

    def of_four(a: Any, b: Any, c: Any, d: Any, out: Any) -> None:
        out[:] = formula(a, b, c, d)

    def unary_pair(a: Any, first: Any, second: Any) -> None:
        first[:], second[:] = formula(a)

    def binary_pair(a: Any, b: Any, first: Any, second: Any) -> None:
        first[:], second[:] = formula(a, b)

    forms: list[list[Any]] = [[unary, binary, ternary, of_four], [unary_pair, binary_pair]]
    function = forms[outputs - 1][inputs - 1]
    function.__annotations__ = dict.fromkeys(inspect.signature(function).parameters, pypto.Tensor())
    return pypto.jit(target=target)(function)


def _ours(key: str, case: Case, target: str) -> Work:
    results = [torch.empty_like(x) for x in case.expected]
    kernel = _kernel(OPERATIONS[key].ours, len(case.inputs), len(results), target)
    kernel(*case.inputs, *results)
    assert_agree(key, results, case.expected)
    return partial(kernel, *case.inputs, *results)


def _exported(operation: Operation, case: Case, names: Sequence[str]) -> bytes:
    if operation.onnx:
        kinds = {torch.int8: onnx.TensorProto.INT8, torch.int32: onnx.TensorProto.INT32}
        *inputs, result = (
            onnx.helper.make_tensor_value_info(name, kinds[x.dtype], x.shape)
            for name, x in zip([*names, "result"], case.inputs + case.expected, strict=True)
        )
        node = onnx.helper.make_node(operation.onnx, names, ["result"])
        graph = onnx.helper.make_graph([node], "one", inputs, [result])
        opsets = [onnx.helper.make_opsetid("", 20)]
        return bytes(
            onnx.helper.make_model_gen_version(graph, opset_imports=opsets).SerializeToString()
        )
    module, file = torch.nn.Module(), io.BytesIO()
    module.forward = lambda *given: operation.theirs(*given)
    torch.onnx.export(
        module, (*case.peer_inputs,), file, input_names=names, dynamo=False, opset_version=20
    )
    return file.getvalue()


def _onnx_runtime(key: str, case: Case) -> Work | None:
    """None if it lacks the operation for these types, or computes something else."""
    operation, options = OPERATIONS[key], onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = torch.get_num_threads(), 4
    names = [f"input{i}" for i in range(len(case.inputs))]
    results = [torch.empty_like(x) for x in listed(operation.theirs(*case.peer_inputs))]
    try:
        model = _exported(operation, case, names)
        session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
        bound, given = session.io_binding(), dict(zip(names, case.peer_inputs, strict=True))
        for each in session.get_inputs():
            bound.bind_cpu_input(each.name, given[each.name].numpy())
        for each, result in zip(session.get_outputs(), results, strict=True):
            bound.bind_output(
                each.name, "cpu", 0, result.numpy().dtype, result.shape, result.data_ptr()
            )
        session.run_with_iobinding(bound)
        pairs = zip(results, case.expected, strict=True)
        assert_agree(key, [x.to(like.dtype) for x, like in pairs], case.expected)
    except Exception:  # the exporter and the runtime have many kinds, with no common base
        return None
    return lambda: (session.run_with_iobinding(bound), results)


def _seconds(work: Work) -> float:
    """The median of up to five batches of calls, after one that wakes the threads."""
    wait_until_idle()
    batches: list[float] = []
    while len(batches) < 6 and (len(batches) < 2 or sum(batches) < 0.1):
        calls, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < 0.004 or not calls:
            work()
            calls += 1
        batches.append(elapsed / calls)
    return statistics.median(batches[1:])


def measure(key: str, shape: str, targets: Sequence[str]) -> dict[str, float]:
    """Microseconds, for each side that has the operation."""
    operation = OPERATIONS[key]
    case = case_of(operation, *SHAPES[shape])
    able = [target for target in targets if target != "a2a3" or not operation.fp8]
    times = {target: _seconds(_ours(key, case, target)) for target in able}
    times["torch"] = _seconds(partial(operation.theirs, *case.peer_inputs))
    if peer := _onnx_runtime(key, case):
        times["onnxruntime"] = _seconds(peer)
    return {side: seconds * 1e6 for side, seconds in times.items()}


def speed(times: dict[str, float], target: str) -> float:
    return min(times["torch"], times.get("onnxruntime", times["torch"])) / times[target]


def summarise(rows: dict[tuple[str, str], dict[str, float]], shape: str, target: str) -> None:
    chosen = {key: times for (key, own), times in rows.items() if own == shape and target in times}
    speeds = sorted((speed(times, target), key) for key, times in chosen.items())
    if speeds:
        mean = statistics.geometric_mean(ratio for ratio, _ in speeds)
        slowest = ", ".join(f"{key} {ratio:.2f}" for ratio, key in speeds[:5])
        print(f"{target}, {shape}: geometric mean {mean:.2f} of {len(speeds)}; slowest {slowest}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="of an operation; by default all")
    parser.add_argument("--targets", default="cpu,a2a3")
    parser.add_argument("--shapes", default=",".join(SHAPES))
    parser.add_argument("--save", action="store_true", help=f"write the manual's {TABLE.name}")
    chosen = parser.parse_args()
    targets, shapes = chosen.targets.split(","), chosen.shapes.split(",")
    if unknown := {*chosen.names} - {key.split()[0] for key in OPERATIONS} | {*shapes} - {*SHAPES}:
        parser.error(f"there is no operation or shape named {min(unknown)}")
    prepare_process()
    torch.set_num_threads(THREADS)
    warnings.simplefilter("ignore")  # the exporter's
    torch._C._jit_onnx_log = lambda *_: None  # which prints each graph that it cannot export

    print(f"{'The peer time over ours':28}{'peer us':>21}", *(f"{target:>6}" for target in targets))
    rows = {}
    for key in OPERATIONS:
        for shape in shapes if not chosen.names or key.split()[0] in chosen.names else []:
            times = rows[key, shape] = measure(key, shape, targets)
            peer = min(times.keys() - targets, key=times.__getitem__)
            speeds = (
                f"{speed(times, each):6.2f}" if each in times else " " * 6 for each in targets
            )
            print(f"{key:21}{shape:7}{peer:12}{times[peer]:9.1f}", *speeds, flush=True)
    for target in targets:
        for shape in shapes:
            summarise(rows, shape, target)
    if chosen.save:
        sides = [*targets, "torch", "onnxruntime"]
        with TABLE.open("w", newline="") as file:
            table = csv.writer(file, lineterminator="\n")
            table.writerow(["operation", "shape", *(f"{side}_us" for side in sides)])
            for row, times in rows.items():
                table.writerow([*row, *(f"{times[s]:.1f}" if s in times else "" for s in sides)])


if __name__ == "__main__":
    main()
