"""For programs that wait for a device."""


def _device_synchronize() -> None:
    """There is never anything to wait for: a kernel has finished when its call returns."""
