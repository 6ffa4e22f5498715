// The ops that only IR of format 1 has. They are declared so that it parses; lib/migrate replaces
// them before any pass runs, and nothing else knows them.

def Tile_GridOp : COp<TileDialect, "grid", [SingleBlock, NoTerminator], "", "format1_grid"> {
  let arguments = (ins Indices:$extents, DenseI64ArrayAttr:$steps);
  let regions = (region SizedRegion<1>:$body);
}

def Tile_LaunchOp : COp<TileDialect, "launch", [AttrSizedOperandSegments, SingleBlock, NoTerminator]> {
  let arguments = (ins StrAttr:$label, Index:$blocks, Variadic<I64>:$after,
                       Variadic<AnyMemRef>:$untracked, UnitAttr:$manual, UnitAttr:$together);
  let results = (outs I64:$task);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $label `blocks` $blocks (`after` `(` $after^ `)`)?
    (`untracked` `(` $untracked^ `:` type($untracked) `)`)? attr-dict-with-keyword $body
  }];
}

def Tile_CoreOp : COp<TileDialect, "core", [SingleBlock, NoTerminator]> {
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "attr-dict-with-keyword $body";
}

def Tile_AccumulatorOp : COp<TileDialect, "accumulator"> {
  let arguments = Valid;
  let results = (outs Tile:$result);
  let assemblyFormat = !strconcat(validFormat, "attr-dict `:` qualified(type($result))");
}

def Tile_ApplyOp : COp<TileDialect, "apply", [AttrSizedOperandSegments]> {
  let arguments = (ins StrAttr:$what, Variadic<AnyType>:$inputs, Indices:$valid);
  let results = (outs AnyType:$result);
  let assemblyFormat = [{
    $what `(` $inputs `)` (`valid` ` ` `[` $valid^ `]`)? attr-dict
    `:` functional-type($inputs, $result)
  }];
}

def Tile_PerformOp : COp<TileDialect, "perform"> {
  let arguments = (ins StrAttr:$what, Variadic<AnyType>:$inputs);
  let assemblyFormat = "$what `(` ($inputs^ `:` type($inputs))? `)` attr-dict";
}
