// MLIR's own command-line drivers, for a `main` in C.
#include "bridge/bridge.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/AsmState.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Support/ToolUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Tools/mlir-translate/Translation.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"
using namespace mlir;

namespace {
// From here on, a crash is no longer the parser's.
bool endParsing(BrFiles files, Operation *module, StringRef source) {
  llvm::CrashRecoveryContext::Disable();
  return files.parsed(wrap(module), wrap(source));
}

// The only moment between parsing and the user's passes is the start of the pipeline.
struct ParsedPass : PassWrapper<ParsedPass, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ParsedPass)
  BrFiles files;
  StringRef source;
  ParsedPass(BrFiles files, StringRef source) : files(files), source(source) {}
  StringRef getName() const override { return "read-source"; }
  void runOnOperation() override {
    if (!endParsing(files, getOperation(), source)) signalPassFailure();
    markAllAnalysesPreserved();
  }
};

void writeTo(MlirStringRef text, void *stream) {
  *static_cast<raw_ostream *>(stream) << unwrap(text);
}

// Standard output also gets what a failed run has made, as the parts of a split file need.
int run(BrFiles files, const std::string &from, const std::string &to,
        function_ref<LogicalResult(std::unique_ptr<llvm::MemoryBuffer>, raw_ostream &)> work) {
  std::string source, result;
  llvm::raw_string_ostream in(source), out(result);
  if (!files.read(from.c_str(), writeTo, static_cast<raw_ostream *>(&in))) return 1;
  auto input = llvm::MemoryBuffer::getMemBuffer(source, from == "-" ? "<stdin>" : from);
  bool ok = false;
  llvm::CrashRecoveryContext::Enable();
  if (!llvm::CrashRecoveryContext().RunSafely([&] { ok = succeeded(work(std::move(input), out)); }))
    return llvm::errs() << "error: the parser broke down in " << from << "\n", 1;
  llvm::CrashRecoveryContext::Disable();
  return !((ok || to == "-") && files.write(to.c_str(), wrap(StringRef(result))) && ok);
}

void printVersion(raw_ostream &out) { out << "ptoc " PTO_VERSION "\n"; }
} // namespace

int br_opt_main(int argc, char **argv, MlirDialectRegistry dialects, BrFiles files) {
  llvm::InitLLVM init(argc, argv);
  llvm::cl::SetVersionPrinter(printVersion);
  DialectRegistry &registry = *unwrap(dialects);
  SmallVector<char *> words(argv, argv + argc);
  static char keepNames[] = "--mlir-use-nameloc-as-prefix"; // first, so that the user's own wins
  words.insert(words.begin() + 1, keepNames);
  auto [from, to] =
      registerAndParseCLIOptions(words.size(), words.data(), "PTO optimizer\n", registry);
  const MlirOptMainConfig given = MlirOptMainConfig::createFromCLOptions();
  if (given.shouldShowDialects() || given.shouldListPasses())
    return failed(MlirOptMain(llvm::outs(), nullptr, registry, given));
  return run(files, from, to, [&](std::unique_ptr<llvm::MemoryBuffer> input, raw_ostream &out) {
    MlirOptMainConfig config = given;
    config.setPassPipelineSetupFn([&, source = input->getBuffer()](PassManager &manager) {
      manager.addPass(std::make_unique<ParsedPass>(files, source));
      return given.setupPassPipeline(manager);
    });
    return MlirOptMain(out, std::move(input), registry, config);
  });
}

void br_register_translation(const char *name, const char *help, BrTranslate *translate,
                             BrFiles files) {
  auto run = [=](const std::shared_ptr<llvm::SourceMgr> &sources, raw_ostream &out,
                 MLIRContext *context) {
    OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, context);
    if (!module) return failure();
    StringRef source = sources->getMemoryBuffer(sources->getMainFileID())->getBuffer();
    return success(endParsing(files, *module, source) &&
                   translate(wrap(module->getOperation()), writeTo, &out));
  };
  TranslateRegistration registration(name, help, run);
}

// As mlirTranslateMain, which would open the output before it knows that there will be one.
int br_translate_main(int argc, char **argv, MlirDialectRegistry dialects, BrFiles files) {
  namespace cl = llvm::cl;
  llvm::InitLLVM init(argc, argv);
  llvm::cl::SetVersionPrinter(printVersion);
  cl::opt<std::string> from(cl::Positional, cl::desc("<input file>"), cl::init("-"));
  cl::opt<std::string> to("o", cl::desc("Output filename"), cl::init("-"));
  cl::opt<bool> split("split-input-file", cl::desc("Translate each part between `// -----`"));
  cl::opt<bool> verify("verify-diagnostics", cl::desc("Check errors against expected-* lines"));
  cl::opt<const Translation *, false, TranslationParser> translation(
      "", cl::desc("Translation to perform"), cl::Required);
  registerAsmPrinterCLOptions();
  registerMLIRContextCLOptions();
  cl::ParseCommandLineOptions(argc, argv, "PTO translator");

  auto translatePart = [&](std::unique_ptr<llvm::MemoryBuffer> part, raw_ostream &out) {
    MLIRContext context(*unwrap(dialects));
    context.printOpOnDiagnostic(false);
    auto sources = std::make_shared<llvm::SourceMgr>();
    sources->AddNewSourceBuffer(std::move(part), SMLoc());
    if (!verify) {
      SourceMgrDiagnosticHandler printer(*sources, &context);
      return (*translation)(sources, out, &context);
    }
    SourceMgrDiagnosticVerifierHandler checker(*sources, &context);
    (void)(*translation)(sources, out, &context);
    return checker.verify();
  };
  return run(files, from, to, [&](std::unique_ptr<llvm::MemoryBuffer> input, raw_ostream &out) {
    return splitAndProcessBuffer(std::move(input), translatePart, out,
                                 split ? kDefaultSplitMarker : "");
  });
}
