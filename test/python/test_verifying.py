import numpy as np
import pytest

import pypto
from support import raises_here

VERIFY = {"enable_pass_verify": True}
Rows = pypto.Tensor([pypto.DYNAMIC, 2])


def doubling(x: Rows, out: Rows):
    for i in pypto.loop(0, x.shape[0], 2):
        y = x[i : i + 2] * 2
        pypto.pass_verify_print("row", i, y, cond=i > 0)
        pypto.pass_verify_save(y, "from_$row", row=i)
        out[i:] = y


def test_values_are_shown_only_while_verifying(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("TILE_FWK_OUTPUT_DIR", str(tmp_path))
    x, out = np.arange(6, dtype=np.int32).reshape(3, 2), np.zeros((3, 2), np.int32)
    pypto.jit(doubling)(x, out)
    assert not capsys.readouterr().out
    assert not list(tmp_path.iterdir())

    pypto.jit(doubling, verify_options=VERIFY)(x, out)
    assert capsys.readouterr().out == "row 2 [[ 8 10]]\n"
    [folder] = tmp_path.glob("*/tensor")
    assert np.fromfile(folder / "from_0.data", np.int32).tolist() == [0, 2, 4, 6]
    assert (folder / "from_2.csv").read_text() == 'shape,"[1, 2]"\ndtype,DT_INT32\n'
    assert (out == 2 * x).all()


def test_a_saved_name_stays_in_its_folder():
    @pypto.jit(verify_options=VERIFY)
    def kernel(x: Rows):
        pypto.pass_verify_save(x, "../x")  # here

    with raises_here(pypto.CompileError, "expects a file's name"):
        kernel(np.zeros((1, 2), np.float32))


def test_goldens_judge_the_next_call():
    @pypto.jit(verify_options=VERIFY)
    def kernel(x: Rows, out: Rows):
        out[:] = x + 1

    x, out = np.zeros((2, 2, 2), np.float32)
    pypto.set_verify_golden_data([x, out], [None, x + 1])
    kernel(x, out)
    pypto.set_verify_golden_data(goldens=[None, np.array([[1, 1], [3, 1]])])
    with pytest.raises(pypto.RunError, match=r"1 of the 4 values of 'out' .* \[1, 0\] is 1, not 3"):
        kernel(x, out)
    kernel(x, out)
