"""The base of Tensor. methods.pyi declares the operations, which attach themselves to Tensor."""


class Methods:
    __slots__ = ()
