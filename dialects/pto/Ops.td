// The pto dialect: the tile ISA, in the syntax of .pto files. Its types, its attributes and the ops
// with regions are declared here; every other op is a row of the instruction table (row.h).
include "common/Common.td"

def Pto_Dialect : CDialect<"pto"> {
  let summary = "The PTO tile instruction set";
  let extraClassDeclaration = [{
    // Files repeat long types at every use, so core/bridge/dialect.cpp remembers them.
    #define BR_REMEMBERS_TYPES
    mlir::Type parseType(mlir::DialectAsmParser &) const override;
    void printType(mlir::Type, mlir::DialectAsmPrinter &) const override;
    mutable llvm::StringMap<mlir::Type> parsed;
    mutable std::mutex parsedLock;
    mlir::Attribute parseAttribute(mlir::DialectAsmParser &, mlir::Type) const override;
    void printAttribute(mlir::Attribute, mlir::DialectAsmPrinter &) const override;
  }];
}

// One class serves every enumeration of attrs.c. `fields` holds those of a record.
def Pto_Keyword : CAttr<Pto_Dialect, "Keyword", "keyword", "pto_keyword"> {
  let parameters = (ins "int64_t":$kind, "int64_t":$value, "::mlir::Attribute":$fields);
  let extraClassDefinition = [{
    BR_ATTR($cppClass, pto_keyword)
    BR_SOLE_ATTR(PtoDialect, $cppClass)
  }];
}

def Pto_TileBuf : CType<Pto_Dialect, "TileBuf", "tile_buf", "pto_tile_buf"> {
  let parameters = (ins "int64_t":$space, "::mlir::Type":$elem, "int64_t":$rows, "int64_t":$cols,
                        "int64_t":$validRows, "int64_t":$validCols, "int64_t":$colMajor,
                        "int64_t":$box, "int64_t":$fractal, "int64_t":$pad, "int64_t":$compact);
}
def Pto_MultiTileBuf : CType<Pto_Dialect, "MultiTileBuf", "multi_tile_buf", "pto_multi_tile_buf"> {
  let parameters = (ins "::mlir::Type":$slot, "int64_t":$count);
}
def Pto_Ptr : CType<Pto_Dialect, "Ptr", "ptr", "pto_ptr"> {
  let parameters = (ins "::mlir::Type":$elem, "int64_t":$space);
}
def Pto_Struct : CType<Pto_Dialect, "Struct", "struct", "pto_struct"> {
  let parameters = (ins "::mlir::Type":$fields); // a tuple
}
def Pto_EventIdArray : CType<Pto_Dialect, "EventIdArray", "eventid_array", "pto_eventid_array"> {
  let parameters = (ins "int64_t":$size);
}

// An a5's registers: `vreg<64xf32>`, `mask<b32>` and `align`. Those of VMI have any number of lanes.
class Pto_Lanes<string name, string mnemonic, string prefix>
    : CType<Pto_Dialect, name, mnemonic, prefix> {
  let parameters = (ins "int64_t":$lanes, "::mlir::Type":$elem);
}
def Pto_VReg : Pto_Lanes<"VReg", "vreg", "pto_vreg">;
def Pto_VmiVReg : Pto_Lanes<"VmiVReg", "vmi.vreg", "pto_vmi_vreg">;
def Pto_Mask : CType<Pto_Dialect, "Mask", "mask", "pto_mask"> {
  let parameters = (ins "int64_t":$bits);
}
def Pto_VmiMask : CType<Pto_Dialect, "VmiMask", "vmi.mask", "pto_vmi_mask"> {
  let parameters = (ins "int64_t":$lanes);
}

// `<4x?xf32>`, kept as the builtin tensor type of that shape.
class Pto_Shaped<string name, string mnemonic>
    : CType<Pto_Dialect, name, mnemonic, "pto_shaped_" # mnemonic> {
  let parameters = (ins "::mlir::Type":$tensor);
}
def Pto_TensorView : Pto_Shaped<"TensorView", "tensor_view">;
def Pto_PartitionView : Pto_Shaped<"PartitionView", "partition_tensor_view">;
def Pto_LocalArray : Pto_Shaped<"LocalArray", "local_array">;
def Pto_Tile : Pto_Shaped<"Tile", "tile">;

class Pto_Plain<string name, string typeMnemonic> : TypeDef<Pto_Dialect, name> {
  let mnemonic = typeMnemonic;
}
def Pto_Fifo : Pto_Plain<"Fifo", "pipe">;
def Pto_Align : Pto_Plain<"Align", "align">;
def Pto_AsyncSession : Pto_Plain<"AsyncSession", "async_session">;
def Pto_AsyncEvent : Pto_Plain<"AsyncEvent", "async_event">;
def Pto_PrefetchContext : Pto_Plain<"PrefetchContext", "prefetch_async_context">;
def Pto_F8E8M0 : Pto_Plain<"F8E8M0", "f8E8M0">;
def Pto_HiF8 : Pto_Plain<"HiF8", "hif8">;
def Pto_HiF8x2 : Pto_Plain<"HiF8x2", "hif8x2">;
def Pto_BF16x2 : Pto_Plain<"BF16x2", "bf16x2">;
def Pto_F4E2M1x2 : Pto_Plain<"F4E2M1x2", "f4E2M1x2">;
def Pto_F4E1M2x2 : Pto_Plain<"F4E1M2x2", "f4E1M2x2">;

class Pto_Section<string kind>
    : Op<Pto_Dialect, "section." # kind, [SingleBlock, NoTerminator, RecursiveMemoryEffects]> {
  let summary = "Code that only " # kind # " cores run";
  let regions = (region AnyRegion:$body);
  let assemblyFormat = "$body attr-dict";
}
def Pto_SectionCubeOp : Pto_Section<"cube">;
def Pto_SectionVectorOp : Pto_Section<"vector">;

def Pto_VecScopeOp : Op<Pto_Dialect, "vecscope", [SingleBlock, NoTerminator, RecursiveMemoryEffects]> {
  let summary = "A vector function: instructions on registers, which the vector pipe runs as one";
  let description = [{
    If it names the tiles that it reaches, it is ordered like an instruction on them. It writes the
    first `written`, and reads the rest.
  }];
  let arguments = (ins Variadic<AnyType>:$tiles, OptionalAttr<I64Attr>:$written);
  let regions = (region AnyRegion:$body);
  let assemblyFormat = "(`(` $tiles^ `:` type($tiles) `)`)? $body attr-dict";
}
def Pto_SimtLaunchOp : COp<Pto_Dialect, "simt_launch", [], "", "", "pto_simt_launch_verify"> {
  let summary = "Runs a function on so many threads of the vector pipe";
  let arguments = (ins FlatSymbolRefAttr:$callee, I32:$x, I32:$y, I32:$z, Variadic<AnyType>:$args);
  let assemblyFormat = [{
    $callee `<` `<` `<` $x `,` $y `,` $z `>` `>` `>` `(` $args `)` attr-dict `:`
    functional-type($args, results)
  }];
}

def Pto_FusionRegionOp : COp<Pto_Dialect, "fusion_region", [RecursiveMemoryEffects],
                             "pto_fusion_region_verify"> {
  let summary = "Instructions that may be fused. It runs them once, and gives what it yields";
  let results = (outs Variadic<AnyType>:$outputs);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$body attr-dict `:` type(results)";
}
def Pto_YieldOp : Op<Pto_Dialect, "yield", [Terminator, HasParent<"FusionRegionOp">]> {
  let summary = "Ends a fusion_region";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "`(` $values `)` attr-dict `:` functional-type($values, results)";
}
