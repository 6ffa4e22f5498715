"""The HTML report, driven in headless Chromium."""

import base64
import json
import os
import re
import signal
import subprocess
import threading

import numpy as np
import pytest

import pypto
from pypto import toolkit
from pypto.toolkit import knobs

LABEL = '</script><img src=x onerror="document.title=1">"&\\'

# Runs before a test's own script.
HELPERS = """
const pause = () => new Promise((done) => setTimeout(done, 20));
const text = () => page.main.textContent;
const until = async (test) => { while (!test()) await pause(); };
const open = async (tab, sign) =>
  (await page.go({tab}), await until(() => text().includes(sign)), text());
"""


def in_browser(report, script, folder):
    """What the script returns, when it runs at the end of the page."""
    run = f"ready.then(async () => {{ {HELPERS} {script} }}).catch((e) => `${{e.stack}}`)"
    tell = "(x) => console.log(`RESULT ${btoa(unescape(encodeURIComponent(JSON.stringify(x))))}`)"
    copy = folder / "driven.html"
    copy.write_text(f"{report.read_text()}<script>{run}.then({tell})</script>")
    flags = "--headless --no-sandbox --disable-gpu --no-first-run --enable-logging=stderr"
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    command = ["chromium", *flags.split(), *offline, "--window-size=1300,800"]
    command += [f"--user-data-dir={folder / 'browser'}", copy.as_uri()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as browser:
        timer = threading.Timer(240, os.killpg, [browser.pid, signal.SIGKILL])
        timer.start()
        said = next((line for line in browser.stderr if ":CONSOLE" in line), "no answer")
        timer.cancel()
        os.killpg(browser.pid, signal.SIGKILL)
    found = re.search(r'"RESULT (\S+)"', said)
    assert found, said
    result = json.loads(base64.b64decode(found[1]))
    assert isinstance(result, dict), result
    return result


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    def layer(x: pypto.Tensor, w: pypto.Tensor, out: pypto.Tensor, side: pypto.Tensor):
        side[:] = w[:1] + 1
        product = x @ w
        pypto.set_semantic_label(LABEL)
        out[:] = product.exp()  # <b>last</b>

    root, (x, w, out) = tmp_path_factory.mktemp("output"), np.zeros((3, 256, 256), np.float32)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TILE_FWK_OUTPUT_DIR", str(root))
        for rows in (32, 8):
            options = {"debug_options": {"runtime_debug_mode": 1}, "vec_tile_shapes": (rows, 256)}
            pypto.jit(layer, target="a2a3", **options)(x, w, out, np.zeros((1, 256), np.float32))
    return sorted(root.iterdir())


def test_every_tab(folders, tmp_path):
    other = json.dumps((folders[1] / "report.html").read_text()).replace("<", "\\u003c")
    seen = in_browser(
        folders[0] / "report.html",
        """
        const trace = await page.runs[0].trace("modelled"), last = trace.path.at(-1).last;
        const seen = {path: trace.path.map((task) => task.last.cat)};

        const view = new LaneView(trace.lanes, new Span(trace.end), {colour() {}});
        const canvas = page.main.querySelector("canvas"), place = canvas.getBoundingClientRect();
        view.width = place.width;
        view.pitch = Math.min(28, (place.height - AXIS) / trace.lanes.length);
        await until(() => canvas.width !== 300);
        canvas.dispatchEvent(new MouseEvent("click", {
          clientX: place.x + view.x(last.ts + last.dur / 2),
          clientY: place.y + view.y(last.lane) + 3,
        }));
        await until(() => text().includes("exp()"));
        seen.task = text();

        seen.kernels = await open("kernels", "Code");
        seen.tiles = (await page.runs[0].json(`kernels/${last.kernel.name}.pto.memory`)).tiles;
        seen.graphs = await open("graphs", "matmul");
        seen.passes = await open("passes", "After");
        await open("compare", "Compare with");
        const input = page.main.querySelector("input"), chosen = new DataTransfer();
        chosen.items.add(new File([OTHER], "report.html"));
        input.files = chosen.files;
        input.dispatchEvent(new Event("change"));
        await until(() => text().includes("End to end"));
        seen.compare = text();
        await page.go({tab: "timeline", clock: "measured"});
        return {...seen, measured: text(), title: document.title, images: document.images.length};
        """.replace("OTHER", other),
        tmp_path,
    )
    assert seen["path"] == ["cube", "vector"]
    for wanted in (
        "Modelled for a2a3",
        "on the critical path",
        "test_report.py:",
        "func0_",
        "MTE2",
        "GB/s",
        "Roofline",
        "LinePipeBusy",
    ):
        assert wanted in seen["task"]
    assert "out[:] = product.exp()  # <b>last</b>" in seen["task"]
    assert "dispatch" in seen["kernels"]
    assert "of 512 KiB" in seen["kernels"]
    assert {(tile["to"] - tile["from"]) % (32 * 256 * 4) for tile in seen["tiles"]} == {0}
    for level in ("tensor", "tile", "block", "execute", "product = matmul"):
        assert level in seen["graphs"]
    assert "pto-insert-sync" in seen["passes"]
    assert seen["compare"].count("Modelled for a2a3") == 2
    assert "Measured on the host" in seen["measured"]
    assert "odelled" not in seen["measured"]
    assert (seen["title"], seen["images"]) == ("layer: ptoc report", 0)


def test_advice_is_what_the_model_has_tried(tmp_path, monkeypatch):
    def product(x: pypto.Tensor, out: pypto.Tensor):
        pypto.set_cube_tile_shapes([16, 16], [16, 16], [16, 16])
        out[:] = x @ x

    monkeypatch.setenv("TILE_FWK_OUTPUT_DIR", str(tmp_path / "output"))
    for name in knobs.KNOBS.keys() - {"cube_tile_shapes"}:
        monkeypatch.delitem(knobs.KNOBS, name)
    x, out = np.zeros((2, 512, 512), np.float16)
    found = pypto.autotune(pypto.jit(product, target="a2a3"), x, out, budget=3, report=True)
    [folder] = (tmp_path / "output").iterdir()
    trace = json.loads((folder / "CostModelSimulationOutput/merged_swimlane.json").read_text())
    assert sum(event["args"].get("flops", 0) for event in trace["traceEvents"]) == 2 * 512**3
    assert trace["summary"]["latency_us"] == found.before_us > found.after_us
    script = """await until(() => text().includes("TFLOP/s"));
                return {kernels: await open("kernels", "Tried")};"""
    assert found.lines[-1] in in_browser(folder / "report.html", script, tmp_path)["kernels"]


def test_a_frame_does_not_grow_with_the_trace(folders, tmp_path):
    trace = json.loads((folders[0] / "merged_swimlane.json").read_text())
    event = next(event for event in trace["traceEvents"] if event["ph"] == "X")
    count = 100_000
    trace["tasks"] = [
        {"name": "t", "blocks": 1, "after": [n - 1] if n else []} for n in range(count)
    ]
    trace["traceEvents"] = [
        event | {"tid": n % 4, "ts": n, "dur": 1, "args": {"task": n, "kernel": 0}}
        for n in range(count)
    ]
    trace["summary"]["latency_us"] = count
    (tmp_path / "merged_swimlane.json").write_text(json.dumps(trace))
    (tmp_path / "profile.json").write_text((folders[0] / "profile.json").read_text())
    seen = in_browser(
        toolkit.report(tmp_path),
        """
        const canvas = page.main.querySelector("canvas"), pen = canvas.getContext("2d");
        await until(() => canvas.width !== 300);
        let shapes = 0;
        pen.fillRect = pen.rect = () => shapes++;
        const frame = async (deltaY) => {
          shapes = 0;
          canvas.dispatchEvent(new WheelEvent("wheel", {deltaY, clientX: 500}));
          await until(() => shapes);
          return shapes;
        };
        return {whole: await frame(0), zoomed: await frame(-4000), text: text()};
        """,
        tmp_path,
    )
    assert "critical path (100000 tasks)" in seen["text"]
    assert 1000 < seen["whole"] < 5000
    assert 30 < seen["zoomed"] < 200


def test_two_folders_and_wrong_ones(folders, tmp_path):
    assert (
        toolkit.report(*folders, out=tmp_path / "both.html").read_text().count('data-run="1"') > 5
    )
    with pytest.raises(pypto.ArgumentError, match=r"cannot read .*profile\.json"):
        toolkit.report(tmp_path)
    (tmp_path / "profile.json").write_text('{"format": 99, "program": "."}')
    with pytest.raises(pypto.ArgumentError, match="not a profile of format 2"):
        toolkit.report(tmp_path)
    assert not list(tmp_path.glob("report*"))


def test_a_source_that_is_a_pipe_and_tasks_that_wait_in_a_circle(folders, tmp_path):
    os.mkfifo(tmp_path / "source")
    manifest = {"kernels": [{"location": f"{tmp_path}/source:1"}]}
    profile = json.loads((folders[0] / "profile.json").read_text()) | {"program": str(tmp_path)}
    trace = json.loads((folders[0] / "merged_swimlane.json").read_text())
    for task in trace["tasks"]:
        task["after"] = list(range(len(trace["tasks"])))
    for name, value in {"manifest": manifest, "profile": profile, "merged_swimlane": trace}.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(value))
    seen = in_browser(toolkit.report(tmp_path), "return {text: text()};", tmp_path)
    assert "critical path (" in seen["text"]


def test_values_and_their_differences_stand_beside_the_source(tmp_path):
    @pypto.jit
    def kernel(x: pypto.Tensor, out: pypto.Tensor):
        twice = x * 2  # <b>first</b>
        shifted = twice + 1
        out[:] = shifted

    x, out = np.arange(2 * 40 * 16, dtype=np.float32).reshape(2, 40, 16)
    shifted = 2 * x + 1
    shifted[32:] = -7
    expected = {"twice": 2 * x, "shifted": shifted, "out": shifted}
    pypto.debug.compare(kernel, x, out, expected=expected, report=tmp_path / "values.html")
    script = """
      const side = page.main.querySelector(".side"), rows = [...page.main.querySelectorAll(".scroll tr")];
      const seen = {page: text(), culprit: side.textContent, tabs: page.header.textContent};
      seen.marked = [...page.main.querySelectorAll(".scroll .wrong")].map((x) => x.textContent.trim());
      seen.red = [...side.querySelector(".map").children].filter((x) => x.textContent !== "0").length;
      rows.find((row) => row.textContent.includes("<b>first</b>")).click();
      return {...seen, right: side.textContent};
    """  # noqa: E501
    seen = in_browser(tmp_path / "values.html", script, tmp_path)
    assert "'shifted' is the first value that differs" in seen["page"]
    assert seen["marked"] == ["shifted", "out"] and "Timeline" not in seen["tabs"]
    assert re.search(r"128 elements.*1025.*Expected.*-7", seen["culprit"]) and seen["red"] == 6 * 16
    assert "0 to 1278" in seen["right"] and "Where it differs" not in seen["right"]
