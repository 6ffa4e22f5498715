"""The smallest kernel: adds two matrices of any one shape."""

import numpy as np

import pypto


@pypto.jit
def add(x: pypto.Tensor, y: pypto.Tensor, out: pypto.Tensor):
    out[:] = x + y


def main():
    x, y = np.random.default_rng(0).standard_normal((2, 100, 300), np.float32)
    out = np.empty_like(x)
    add(x, y, out)
    np.testing.assert_array_equal(out, x + y)
    print("add matches NumPy")


if __name__ == "__main__":
    main()
