// MLIR's own command-line drivers, for a `main` in C.
#include "bridge/bridge.h"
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
  auto output = input ? openOutputFile(outputName, &message) : nullptr;
  if (!output) return llvm::errs() << message << "\n", 1;
  MlirOptMainConfig config = given;
  std::string source = input->getBuffer().str();
  config.setPassPipelineSetupFn([&](PassManager &manager) {
    manager.addPass(std::make_unique<ParsedPass>(parsed, source));
    return given.setupPassPipeline(manager);
  });
  if (failed(MlirOptMain(output->os(), std::move(input), registry, config))) return 1;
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
    OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, context);
    if (!module) return failure();
    MlirOperation root = wrap(module->getOperation());
    parsed(root, wrap(sources->getMemoryBuffer(sources->getMainFileID())->getBuffer()));
    auto write = [](MlirStringRef text, void *to) {
      *static_cast<raw_ostream *>(to) << unwrap(text);
    };
    return success(translate(root, write, &out));
  };
  TranslateRegistration registration(name, help, run);
}

int br_translate_main(int argc, char **argv) {
  return failed(mlirTranslateMain(argc, argv, "PTO translator"));
}
