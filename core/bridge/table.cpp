// The ops of a BrOpTable: one C++ class, registered under every row's name.
#include "bridge/hooks.hpp"
using namespace mlir;

namespace br {
template <class T> struct FromTable : OpTrait::TraitBase<T, FromTable> {};

struct TableOp : Op<TableOp, FromTable, OpTrait::ZeroRegions, OpTrait::ZeroSuccessors,
                    MemoryEffectOpInterface::Trait, ConditionallySpeculatable::Trait,
                    BytecodeOpInterface::Trait> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TableOp)
  using Op::Op;
  using Error = function_ref<InFlightDiagnostic()>;
  static StringRef getOperationName() { return "row"; }
  static bool classof(Operation *op) { return op->hasTrait<FromTable>(); }

  static ParseResult parse(OpAsmParser &in, OperationState &state);
  void print(OpAsmPrinter &out);
  LogicalResult verify();
  void getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects);
  Speculation::Speculatability getSpeculatability() {
    return isMemoryEffectFree(*this) ? Speculation::Speculatable : Speculation::NotSpeculatable;
  }

  // Holds what generic syntax puts between `<{` and `}>`, which then reads as any other attribute.
  struct Properties {
    DictionaryAttr given;
    bool operator==(const Properties &other) const { return given == other.given; }
  };
  static LogicalResult setPropertiesFromAttr(Properties &p, Attribute attr, Error error) {
    p.given = dyn_cast_or_null<DictionaryAttr>(attr);
    return p.given || !attr ? success() : error() << "expected a dictionary of properties";
  }
  static Attribute getPropertiesAsAttr(MLIRContext *, const Properties &p) { return p.given; }
  static llvm::hash_code computePropertiesHash(const Properties &p) { return hash_value(p.given); }
  static std::optional<Attribute> getInherentAttr(MLIRContext *, const Properties &p,
                                                  StringRef name) {
    if (p.given && p.given.contains(name)) return p.given.get(name);
    return std::nullopt;
  }
  static void setInherentAttr(Properties &p, StringRef name, Attribute value) {
    NamedAttrList attrs(p.given);
    value ? attrs.set(name, value) : attrs.erase(name);
    if (p.given) p.given = attrs.getDictionary(p.given.getContext());
  }
  static void populateInherentAttrs(MLIRContext *, const Properties &p, NamedAttrList &attrs) {
    if (p.given) attrs.append(p.given.getValue());
  }
  static LogicalResult verifyInherentAttrs(OperationName, NamedAttrList &, Error) {
    return success();
  }
  static LogicalResult readProperties(DialectBytecodeReader &in, OperationState &state) {
    return in.readOptionalAttribute(state.getOrAddProperties<Properties>().given);
  }
  void writeProperties(DialectBytecodeWriter &out) {
    out.writeOptionalAttribute(getProperties().given);
  }
};

// Its address is its op's TypeID.
struct RowModel : RegisteredOperationName::Model<TableOp> {
  const BrOpTable &table;
  const void *row;
  RowModel(Dialect *dialect, const BrOpTable &table, const char *opName, const void *row)
      : Model(dialect), table(table), row(row) {
    name = StringAttr::get(dialect->getContext(), opName);
    typeID = TypeID::getFromOpaquePointer(this);
  }
};

static const RowModel &modelOf(OperationName name) {
  return *static_cast<RowModel *>(name.getAsOpaquePointer());
}
static const BrOpTable &tableOf(OperationName name) { return modelOf(name).table; }

ParseResult TableOp::parse(OpAsmParser &in, OperationState &state) {
  BrParser parser{in, &state};
  return success(tableOf(state.name).parse(&parser, modelOf(state.name).row));
}

void TableOp::print(OpAsmPrinter &out) {
  BrPrinter printer{out};
  tableOf((*this)->getName()).print(&printer, wrap(getOperation()));
}

LogicalResult TableOp::verify() {
  return success(tableOf((*this)->getName()).verify(wrap(getOperation())));
}

void TableOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  Operation *op = getOperation();
  auto add = [&](int index, auto... operand) {
    unsigned bits = tableOf(op->getName()).effects(wrap(op), index);
    if (bits & BR_READS) effects.emplace_back(MemoryEffects::Read::get(), operand...);
    if (bits & BR_WRITES) effects.emplace_back(MemoryEffects::Write::get(), operand...);
    if (bits & BR_ALLOCATES) effects.emplace_back(MemoryEffects::Allocate::get(), op->getResult(0));
  };
  add(-1);
  for (OpOperand &operand : op->getOpOperands()) add(operand.getOperandNumber(), &operand);
}

void addTable(Dialect *dialect, const BrOpTable &table) {
  auto add = [&](const char *name, const void *row) {
    RegisteredOperationName::insert(std::make_unique<RowModel>(dialect, table, name, row), {});
  };
  table.list([](void *f, const char *name,
                const void *row) { (*static_cast<decltype(add) *>(f))(name, row); },
             &add);
}
} // namespace br

bool br_is_table_op(MlirOperation op) { return unwrap(op)->hasTrait<br::FromTable>(); }

const void *br_op_row(MlirOperation op) {
  return br_is_table_op(op) ? br::modelOf(unwrap(op)->getName()).row : nullptr;
}
