// The queries, patterns and passes of bridge.h.
#include "bridge/bridge.h"
#include "mlir/CAPI/IR.h"
#include "mlir/CAPI/Rewrite.h"
#include "mlir/CAPI/Support.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Pass/Pass.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Pass/PassRegistry.h"
#include <deque>
using namespace mlir;

MlirStringRef br_type_name(MlirType type) { return wrap(unwrap(type).getAbstractType().getName()); }

MlirStringRef br_elements_bytes(MlirAttribute elements) {
  ArrayRef<char> bytes;
  if (auto dense = dyn_cast<DenseIntOrFPElementsAttr>(unwrap(elements))) bytes = dense.getRawData();
  if (auto resource = dyn_cast<DenseResourceElementsAttr>(unwrap(elements)))
    bytes = resource.getData();
  return {bytes.data(), bytes.size()};
}

void br_warning(MlirLocation loc, const char *message) { emitWarning(unwrap(loc), message); }

bool br_equivalent(MlirOperation a, MlirOperation b) {
  return OperationEquivalence::isRegionEquivalentTo(
      &unwrap(a)->getRegion(0), &unwrap(b)->getRegion(0), OperationEquivalence::IgnoreLocations);
}

namespace {
struct CPattern : RewritePattern {
  using Rewrite = bool (*)(MlirOperation, MlirRewriterBase, void *);
  Rewrite rewrite;
  void *data;
  CPattern(MLIRContext *context, Rewrite rewrite, void *data)
      : RewritePattern(MatchAnyOpTypeTag(), 1, context), rewrite(rewrite), data(data) {}
  LogicalResult matchAndRewrite(Operation *op, PatternRewriter &rewriter) const override {
    return success(rewrite(wrap(op), wrap(static_cast<RewriterBase *>(&rewriter)), data));
  }
};

struct CPass : OperationPass<ModuleOp> {
  const BrPass &info;
  BrRunPass *run;
  void (*dialects)(MlirDialectRegistry);
  std::deque<Option<std::string>> options;

  CPass(const BrPass &info, BrRunPass *run, void (*dialects)(MlirDialectRegistry))
      : OperationPass(TypeID::getFromOpaquePointer(&info)), info(info), run(run),
        dialects(dialects) {
    for (const auto &option : info.options)
      if (option.name) options.emplace_back(*this, option.name, llvm::cl::desc(option.help));
  }
  StringRef getName() const override { return info.name; }
  StringRef getArgument() const override { return info.name; }
  StringRef getDescription() const override { return info.help; }
  void getDependentDialects(DialectRegistry &registry) const override { dialects(wrap(&registry)); }
  std::unique_ptr<Pass> clonePass() const override {
    return std::make_unique<CPass>(info, run, dialects);
  }
  void runOnOperation() override {
    SmallVector<const char *> values;
    for (auto &option : options) values.push_back(option.getValue().c_str());
    if (!run(&info, wrap(getOperation().getOperation()), values.data())) signalPassFailure();
  }
};
} // namespace

void br_add_pattern(MlirRewritePatternSet set, CPattern::Rewrite rewrite, void *data) {
  unwrap(set)->add<CPattern>(unwrap(set)->getContext(), rewrite, data);
}

void br_register_pass(const BrPass *pass, BrRunPass *run, void (*dialects)(MlirDialectRegistry)) {
  registerPass([=] { return std::make_unique<CPass>(*pass, run, dialects); });
}

void br_register_pipeline(const char *name, const char *help, const char *passes) {
  auto add = [passes](OpPassManager &manager, StringRef options,
                      function_ref<LogicalResult(const Twine &)> error) {
    std::string text = passes, message;
    if (!options.empty())
      text.insert(std::min(text.find(','), text.size()), "{" + options.str() + "}");
    llvm::raw_string_ostream errors(message);
    return succeeded(parsePassPipeline(text, manager, errors)) ? success() : error(message);
  };
  registerPassPipeline(name, help, add, [](function_ref<void(const detail::PassOptions &)>) {});
}
