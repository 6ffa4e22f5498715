// pto_tile: two-dimensional tile values, computed at each point of a symbolic grid.
//
// A tile has a static shape and run-time valid extents. They are given where it is made (`valid`),
// and otherwise follow from the first operand.
include "common/Common.td"

def TileDialect : CDialect<"pto_tile"> { let useDefaultTypePrinterParser = 1; }

// !pto_tile.tile<32x128xf32>, or <32x128xf32, vec> once it has a memory space.
def Tile : CType<TileDialect, "Tile", "tile", "tile_type"> {
  let parameters = (ins "int64_t":$rows, "int64_t":$cols, "::mlir::Type":$element, "int64_t":$space);
}

// Each result is storage of its own. That keeps CSE from lengthening a tile's life after fusion has
// counted what fits.
defvar NewTile = Res<Tile, "", [MemAlloc]>;

class TileOp<string mnemonic, string text, string verify, list<Trait> traits = []>
    : COp<TileDialect, mnemonic, traits, verify> {
  let summary = text;
  let results = (outs NewTile:$result);
}
defvar Valid = (ins Index:$rows, Index:$cols);
defvar validFormat = " `valid` ` ` `[` $rows `,` $cols `]` ";
defvar fromTo = " attr-dict `:` qualified(type($source)) `->` qualified(type($result))";

// pto_tile.grid [%i, %rows] in %n by 32, ... { body }
// Each axis cuts an extent into steps; the body gets a point's offset and size. The points are
// independent: they may run in any order, or at once.
def Tile_GridOp : COp<TileDialect, "grid", [RecursiveMemoryEffects, SingleBlock, NoTerminator],
                      "grid_verify", "grid"> {
  let summary = "Runs its body for each tile of an iteration space";
  let arguments = (ins Indices:$extents, DenseI64ArrayAttr:$steps);
  let regions = (region SizedRegion<1>:$body);
}

// `axes` names the buffer's axes that the tile's rows and columns run along; -1 for a single row.
def Tile_LoadOp : COp<TileDialect, "load", [], "tile_load_verify"> {
  let summary = "Reads a tile from a buffer; a matrix operand may widen to f32";
  let arguments = !con((ins Arg<AnyMemRef, "", [MemRead]>:$source), Valid,
                       (ins Indices:$offsets, DenseI64ArrayAttr:$axes));
  let results = (outs Tile:$result);
  let assemblyFormat = !strconcat("$source `[` $offsets `]`", validFormat, "`axes` $axes", fromTo);
}

def Tile_StoreOp : COp<TileDialect, "store", [], "tile_store_verify"> {
  let summary = "Writes a tile's valid region to a buffer; an accumulator may narrow";
  let arguments = (ins Tile:$source, Arg<AnyMemRef, "", [MemWrite]>:$buffer, Indices:$offsets,
                       DenseI64ArrayAttr:$axes);
  let assemblyFormat = [{
    $source `into` $buffer `[` $offsets `]` `axes` $axes attr-dict
    `:` qualified(type($source)) `,` type($buffer)
  }];
}

class UnaryOp<string mnemonic, string text>
    : TileOp<mnemonic, text, "tile_unary_verify", [AllTypesMatch<["source", "result"]>]> {
  let cClass = "unary";
  let arguments = (ins Tile:$source);
  let assemblyFormat = "$source attr-dict `:` qualified(type($source))";
}

// The right side is a tile of the same shape, one of its rows or columns, or a scalar.
class BinaryOp<string mnemonic, string text>
    : TileOp<mnemonic, text, "tile_binary_verify", [AllTypesMatch<["lhs", "result"]>]> {
  let cClass = "binary";
  let arguments = (ins Tile:$lhs, AnyType:$rhs);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` qualified(type($lhs)) `,` type($rhs)";
}

class ReduceOp<string mnemonic, string text> : TileOp<mnemonic, text, "tile_reduce_verify"> {
  let cClass = "reduce";
  let arguments = (ins Tile:$source, I64Attr:$axis);
  let assemblyFormat = !strconcat("$source `axis` $axis", fromTo);
}

include "Rows.td"

def Tile_CastOp : TileOp<"cast", "Conversion to another element type", "tile_cast_verify"> {
  let arguments = (ins Tile:$source, OptionalAttr<RoundMode>:$mode, UnitAttr:$saturate);
  let assemblyFormat = !strconcat("$source (`mode` $mode^)? (`saturate` $saturate^)?", fromTo);
}

// Between elements of different widths, both tiles have a multiple of 32 columns.
def Tile_BitcastOp : TileOp<"bitcast", "The same bytes as other elements", "tile_bitcast_verify"> {
  let arguments = !con((ins Tile:$source), Valid);
  let assemblyFormat = !strconcat("$source", validFormat, fromTo);
}

// All have one shape, but `rhs` and `no` may be scalars.
def Tile_ChooseOp : TileOp<"choose", "`yes` where the comparison holds, and otherwise `no`",
                           "tile_choose_verify"> {
  let arguments = (ins Tile:$lhs, AnyType:$rhs, Tile:$yes, AnyType:$no, Predicate:$predicate);
  let assemblyFormat = [{
    $lhs $predicate $rhs `,` $yes `,` $no attr-dict `:` type(operands) `->` qualified(type($result))
  }];
}

def Tile_IotaOp : TileOp<"iota", "One row of i32, counting up", "tile_iota_verify"> {
  let arguments = !con((ins Index:$start), Valid);
  let assemblyFormat = !strconcat("$start", validFormat, "attr-dict `:` qualified(type($result))");
}

// Both are single rows. Positions are i32, and must lie in the table's valid part.
def Tile_LookupOp : TileOp<"lookup", "The table's elements, of 2 or 4 bytes, at the given positions",
                           "tile_lookup_verify"> {
  let arguments = (ins Tile:$positions, Tile:$table);
  let assemblyFormat = "$positions `in` $table attr-dict `:` functional-type(operands, results)";
}

// One row of 32, 128, 512 or 2048 f32. NaN is the greatest; positions rise among equal keys, and
// must do so at the start.
def Tile_SortOp : COp<TileDialect, "sort", [NoMemoryEffect,
                      AllTypesMatch<["keys", "sorted_keys"]>,
                      AllTypesMatch<["positions", "sorted_positions"]>], "tile_sort_verify"> {
  let summary = "Sorts keys downwards, and their i32 positions with them";
  let arguments = (ins Tile:$keys, Tile:$positions);
  let results = (outs Tile:$sorted_keys, Tile:$sorted_positions);
  let assemblyFormat = [{
    $keys `,` $positions attr-dict `:` qualified(type($keys)) `,` qualified(type($positions))
  }];
}

def Tile_TransposeOp : TileOp<"transpose", "Rows become columns", "tile_transpose_verify"> {
  let arguments = (ins Tile:$source);
  let assemblyFormat = !strconcat("$source", fromTo);
}

def Tile_FullOp : TileOp<"full", "One value everywhere", "tile_full_verify"> {
  let arguments = !con((ins AnyType:$value), Valid);
  let assemblyFormat =
      !strconcat("$value", validFormat, "attr-dict `:` type($value) `->` qualified(type($result))");
}

def Tile_BroadcastOp : TileOp<"broadcast", "Repeats a row or a column", "tile_broadcast_verify"> {
  let arguments = !con((ins Tile:$source), Valid);
  let assemblyFormat = !strconcat("$source", validFormat, fromTo);
}

def Tile_MoveOp : TileOp<"move", "A copy, in another space or less valid", "tile_move_verify"> {
  let arguments = !con((ins Tile:$source), Valid);
  let assemblyFormat = !strconcat("$source", validFormat, fromTo);
}

def Tile_ExtractOp : TileOp<"extract", "Part of a matrix operand", "tile_extract_verify"> {
  let arguments = !con((ins Tile:$source), Valid, (ins Index:$row, Index:$col));
  let assemblyFormat = !strconcat("$source `[` $row `,` $col `]`", validFormat, fromTo);
}

def Tile_AccumulatorOp : COp<TileDialect, "accumulator", [], "tile_accumulator_verify"> {
  let summary = "A tile without contents, for matmul to sum into";
  let arguments = Valid;
  let results = (outs NewTile:$result);
  let assemblyFormat = !strconcat(validFormat, "attr-dict `:` qualified(type($result))");
}

// `first` discards what the accumulator held. Nothing else may use that operand.
def Tile_MatmulOp : TileOp<"matmul", "Adds a matrix product to an accumulator",
                           "tile_matmul_verify", [AllTypesMatch<["sum", "result"]>]> {
  let arguments = (ins Tile:$sum, Tile:$lhs, Tile:$rhs, I1:$first);
  let assemblyFormat = [{
    $lhs `,` $rhs `into` $sum `first` $first attr-dict
    `:` qualified(type($lhs)) `,` qualified(type($rhs)) `->` qualified(type($sum))
  }];
}

// ---- Launches: tasks that the program itself has cut. launch.h has the rest. ----

// The body gets its block's index, the number of blocks, and which of the block's vector cores it
// is on. The result names the task. Buffers order it among others, unless it is `manual` or they are
// `untracked`; blocks start `together` if they wait for one another.
def Tile_LaunchOp : COp<TileDialect, "launch",
                        [AttrSizedOperandSegments, SingleBlock, NoTerminator], "launch_verify"> {
  let summary = "One task: runs its body on each of some blocks of a cube and two vector cores";
  let arguments = (ins StrAttr:$label, Index:$blocks, Variadic<I64>:$after,
                       Variadic<AnyMemRef>:$untracked, UnitAttr:$manual, UnitAttr:$together);
  let results = (outs I64:$task);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = [{
    $label `blocks` $blocks (`after` `(` $after^ `)`)?
    (`untracked` `(` $untracked^ `:` type($untracked) `)`)? attr-dict-with-keyword $body
  }];
}

def Tile_CoreOp : COp<TileDialect, "core", [SingleBlock, NoTerminator], "core_verify"> {
  let summary = "One core's share of a launch, given its block's index and the number of blocks";
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "attr-dict-with-keyword $body";
}

// Offset and strides count elements. Using it is a run-time error unless it lies `inside`.
def Tile_WindowOp : COp<TileDialect, "window", [NoMemoryEffect, SameVariadicOperandSize],
                        "window_verify"> {
  let summary = "A strided part of a buffer";
  let arguments = (ins AnyMemRef:$buffer, Index:$offset, I1:$inside, Indices:$sizes,
                       Indices:$strides);
  let results = (outs AnyUnrankedMemRef:$result);
  let assemblyFormat = [{
    $buffer `at` $offset `sizes` ` ` `[` $sizes `]` `strides` ` ` `[` $strides `]` `if` $inside
    attr-dict `:` type($buffer) `->` type($result)
  }];
}

def Tile_ApplyOp : COp<TileDialect, "apply", [AttrSizedOperandSegments], "applied_verify"> {
  let summary = "The value that an instruction, or a step of launch.c's table, gives";
  let arguments = (ins StrAttr:$what, Arg<Variadic<AnyType>, "", [MemRead]>:$inputs,
                       Indices:$valid);
  let results = (outs Res<AnyType, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    $what `(` $inputs `)` (`valid` ` ` `[` $valid^ `]`)? attr-dict
    `:` functional-type($inputs, $result)
  }];
}

def Tile_PerformOp : COp<TileDialect, "perform", [], "applied_verify"> {
  let summary = "Likewise one that gives no value";
  let arguments = (ins StrAttr:$what, Variadic<AnyType>:$inputs);
  let assemblyFormat = "$what `(` ($inputs^ `:` type($inputs))? `)` attr-dict";
}
