"""A modelled run, in the files that scripts written for PyPTO's profiles read."""

import collections
import json
from pathlib import Path

from . import traces

_TICKS_PER_US = 50  # of the chip's system counter
_CORE_TYPES = {"vector": (0, "AIV"), "cube": (1, "AIC")}
_COLUMNS = (
    "seqNo,taskId,rootIndex,rootHash,opmagic,leafIndex,leafHash,coreType,psgId,wrapId,"
    "staticSuccCount,successors"
)


def write(folder: Path) -> None:
    """Each core's blocks, and the task graph. A run that was not modelled has neither."""
    swimlane = folder / "CostModelSimulationOutput" / "merged_swimlane.json"
    if not swimlane.exists():
        return
    trace = traces.read(swimlane)
    cores, kernels = collections.defaultdict(list), set()
    for event in traces.spans(trace, *_CORE_TYPES):
        task, leaf = event["args"]["task"], event["args"]["kernel"]
        start, end = (round(t * _TICKS_PER_US) for t in (event["ts"], event["ts"] + event["dur"]))
        block = {"seqNo": 0, "taskId": task, "leafIndex": leaf, "execStart": start, "execEnd": end}
        cores[event["cat"], event["tid"]].append(block)
        kernels.add((task, leaf, _CORE_TYPES[event["cat"]][0]))
    listed = [
        {"blockIdx": at, "coreType": _CORE_TYPES[kind][1], "clock": "modelled", "tasks": blocks}
        for at, ((kind, _), blocks) in enumerate(sorted(cores.items()))
    ]
    (folder / "tilefwk_L1_prof_data.json").write_text(json.dumps(listed))

    successors = collections.defaultdict(list)
    for task, entry in enumerate(trace["tasks"]):
        for earlier in entry.get("after", ()):
            successors[earlier].append(task)
    rows = [
        [0, task, 0, 0, task, leaf, leaf, core, leaf, -1, len(successors[task]), *successors[task]]
        for task, leaf, core in sorted(kernels)
    ]
    lines = [_COLUMNS, *(",".join(map(str, row)) for row in rows)]
    (folder / "dyn_topo.txt").write_text("\n".join(lines) + "\n")
