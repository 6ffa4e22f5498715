"""ptoc has one exception for a kernel that is not valid. These are PyPTO's names for it."""

from pypto._core.errors import CompileError, UnsupportedError

ParserError = ParserSyntaxError = ParserTypeError = CompileError
UndefinedVariableError = InvalidOperationError = CompileError
UnsupportedFeatureError = UnsupportedError
