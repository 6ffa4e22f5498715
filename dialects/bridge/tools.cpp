// MLIR's own command-line drivers, for a `main` in C.
#include "bridge/bridge.h"
#include "bridge/text.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Tools/mlir-translate/MlirTranslateMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/ToolOutputFile.h"
using namespace mlir;

namespace {
// The only moment between parsing and the user's passes is the start of the pipeline.
struct ParsedPass : PassWrapper<ParsedPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ParsedPass)
  BrParsed *parsed;
  StringRef source;
  ParsedPass(BrParsed *parsed, StringRef source) : parsed(parsed), source(source) {}
  StringRef getName() const override { return "read-source"; }
  void runOnOperation() override {
    parsed(wrap(getOperation()), wrap(source));
    markAllAnalysesPreserved();
  }
};

// Left to itself, a stream that has failed aborts the process, and its file stays.
bool finish(llvm::raw_fd_ostream &out) {
  out.flush();
  if (!out.has_error()) return true;
  llvm::errs() << "error: cannot write the output: " << out.error().message() << "\n";
  out.clear_error();
  return false;
}

StringRef textOf(const llvm::MemoryBuffer &buffer) {
  return unwrap(br_without_byte_order_mark(wrap(buffer.getBuffer())));
}
} // namespace

int br_opt_main(int argc, char **argv, MlirDialectRegistry dialects, BrParsed *parsed) {
  llvm::InitLLVM init(argc, argv);
  DialectRegistry &registry = *unwrap(dialects);
  SmallVector<char *> words(argv, argv + argc);
  static char keepNames[] = "--mlir-use-nameloc-as-prefix"; // first, so that the user's own wins
  words.insert(words.begin() + 1, keepNames);
  auto [inputName, outputName] =
      registerAndParseCLIOptions(words.size(), words.data(), "PTO optimizer\n", registry);
  const MlirOptMainConfig given = MlirOptMainConfig::createFromCLOptions();
  if (given.shouldShowDialects() || given.shouldListPasses())
    return failed(MlirOptMain(llvm::outs(), nullptr, registry, given));

  std::string message;
  auto input = openInputFile(inputName, &message);
  // The output may be the same file, and opening it empties it.
  std::string source = input ? textOf(*input).str() : "";
  auto output = input ? openOutputFile(outputName, &message) : nullptr;
  if (!output) return llvm::errs() << message << "\n", 1;
  MlirOptMainConfig config = given;
  input = llvm::MemoryBuffer::getMemBuffer(source, input->getBufferIdentifier());
  config.setPassPipelineSetupFn([&](PassManager &manager) {
    manager.addPass(std::make_unique<ParsedPass>(parsed, source));
    return given.setupPassPipeline(manager);
  });
  LogicalResult result = MlirOptMain(output->os(), std::move(input), registry, config);
  if (!finish(output->os()) || failed(result)) return 1;
  output->keep();
  return 0;
}

void br_register_translation(const char *name, const char *help, BrTranslate *translate,
                             void (*dialects)(MlirDialectRegistry), BrParsed *parsed) {
  auto run = [=](const std::shared_ptr<llvm::SourceMgr> &sources, raw_ostream &out,
                 MLIRContext *context) {
    DialectRegistry registry;
    dialects(wrap(&registry));
    context->appendDialectRegistry(registry);
    const llvm::MemoryBuffer &input = *sources->getMemoryBuffer(sources->getMainFileID());
    OwningOpRef<ModuleOp> module =
        parseSourceString<ModuleOp>(textOf(input), context, input.getBufferIdentifier());
    if (!module) return failure();
    MlirOperation root = wrap(module->getOperation());
    parsed(root, wrap(textOf(input)));
    auto write = [](MlirStringRef text, void *to) {
      *static_cast<raw_ostream *>(to) << unwrap(text);
    };
    return success(translate(root, write, &out) &&
                   finish(static_cast<llvm::raw_fd_ostream &>(out)));
  };
  TranslateRegistration registration(name, help, run);
}

int br_translate_main(int argc, char **argv) {
  return failed(mlirTranslateMain(argc, argv, "PTO translator"));
}
