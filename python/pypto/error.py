"""PyPTO's names for the exceptions."""

from ._core.errors import CompileError, Error, RunError

PyptoError = PyptoGeneralError = FeError = Error
ParserError = RenderedParserError = PassError = CompileError
PyptoRtError = VerifyError = RunError
