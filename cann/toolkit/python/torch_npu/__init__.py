"""Puts the stand-in of pypto.simulate in its own place.

A build may run some other Python only to ask where this folder is, and that needs no stand-in.
"""

import importlib.util

if importlib.util.find_spec("pypto"):
    importlib.import_module("pypto.simulate").install()
