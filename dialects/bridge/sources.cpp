// Reading a module from memory, and showing diagnostics against their files.
#include "bridge/bridge.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"
using namespace mlir;

MlirModule br_parse_module(MlirContext context, MlirStringRef text, const char *name) {
  ParserConfig config(unwrap(context), /*verifyAfterParse=*/false);
  return wrap(parseSourceString<ModuleOp>(unwrap(text), config, name).release());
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
