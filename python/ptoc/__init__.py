"""The installed toolchain: where its files are. Kernels are written with `pypto`."""

import os


def prefix() -> str:
    """The folder that holds `bin`, `include` and `lib`."""
    import _ptoc

    return os.path.dirname(os.path.dirname(os.path.realpath(_ptoc.libraries()[0])))


def cmake_dir() -> str:
    """The folder of ptocConfig.cmake and of the CMake modules."""
    return os.path.join(prefix(), "lib", "cmake", "ptoc")


def toolkit_dir() -> str:
    """The stand-in for the vendor's toolkit: a value for ASCEND_HOME_PATH."""
    return os.path.join(prefix(), "lib", "cann")
