"""Where programs look for the exceptions of the source reader."""
