// Reading a module from memory, and showing diagnostics against their files.
#include "bridge/bridge.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/SourceMgr.h"
using namespace mlir;

// Some of MLIR's own parsers report a mistake and then crash on what they failed to read.
MlirModule br_parse_module(MlirContext context, MlirStringRef text, const char *name) {
  ParserConfig config(unwrap(context), /*verifyAfterParse=*/false);
  ModuleOp module;
  llvm::CrashRecoveryContext::Enable();
  bool ended = llvm::CrashRecoveryContext().RunSafely(
      [&] { module = parseSourceString<ModuleOp>(unwrap(text), config, name).release(); });
  llvm::CrashRecoveryContext::Disable();
  if (!ended) emitError(UnknownLoc::get(unwrap(context)), "the parser broke down in ") << name;
  return wrap(module);
}

namespace {
struct Printer {
  llvm::SourceMgr sources;
  MLIRContext idle{MLIRContext::Threading::DISABLED}; // so that `handler` may outlive the real one
  SourceMgrDiagnosticHandler handler{sources, &idle};
};
} // namespace

void br_print_diagnostics(MlirContext context) {
  unwrap(context)->printOpOnDiagnostic(false);
  unwrap(context)->getDiagEngine().registerHandler(
      [printer = std::make_unique<Printer>()](Diagnostic &diagnostic) {
        printer->handler.emitDiagnostic(diagnostic.getLocation(), diagnostic.str(),
                                        diagnostic.getSeverity());
        for (Diagnostic &note : diagnostic.getNotes())
          printer->handler.emitDiagnostic(note.getLocation(), note.str(), note.getSeverity());
        return success();
      });
}
