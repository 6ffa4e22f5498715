// pto_tile: tasks, which compute on two-dimensional tile values.

include "common/Common.td"

def TileDialect : CDialect<"pto_tile"> {
  let useDefaultTypePrinterParser = 1;
  let description = [{
    Tasks compute on two-dimensional tiles, which are values: an update works in place where nothing
    needs the old tile. A tile has a static shape and run-time valid extents. They are given where it
    is made, and otherwise follow from the first operand. A tile that a loop carries keeps the extents
    that it starts with, and one that a branch gives is whole, until `set_valid` says otherwise.

    Every instruction of the `pto` dialect that works on tiles is an op here too, such as
    `pto_tile.tgather`. It takes the instruction's operands without the destination and scratch.
  }];
}

// !pto_tile.tile<32x128xf32>, or <32x128xf32, vec> once it has a memory space.
def Tile : CType<TileDialect, "Tile", "tile", "tile_type"> {
  let parameters = (ins "int64_t":$rows, "int64_t":$cols, "::mlir::Type":$element, "int64_t":$space);
}

// Each result is storage of its own. That keeps CSE from lengthening a tile's life after fusion, or
// the program itself, has counted what fits.
defvar NewTile = Res<Tile, "", [MemAlloc]>;
defvar Window = AnyUnrankedMemRef;
defvar Memory = AnyTypeOf<[AnyMemRef, Window], "a buffer or a window">;
defvar Scalar = AnyTypeOf<[Index, F32]>;

class TileOp<string mnemonic, string text, string verify, list<Trait> traits = []>
    : COp<TileDialect, mnemonic, traits, verify> {
  let summary = text;
  let results = (outs NewTile:$result);
}
defvar Valid = (ins Index:$rows, Index:$cols);
defvar validFormat = " `valid` ` ` `[` $rows `,` $cols `]` ";
defvar cornerFormat = " `[` $row `,` $col `]` ";
defvar fromTo = " attr-dict `:` qualified(type($source)) `->` qualified(type($result))";

// ---- Tasks ----

def Tile_TaskOp : COp<TileDialect, "task",
                      [AttrSizedOperandSegments, RecursiveMemoryEffects, SingleBlock, NoTerminator],
                      "tile_task_verify", "tile_task"> {
  let summary = "Work for cube cores, vector cores or both";
  let description = [{
        pto_tile.task [%i, %rows] in %n by 32, ... { body }
        %id = pto_tile.task fixed blocks %n after(%other) { body }

    A task runs on blocks, each of a cube core and two vector cores. Its grid cuts each extent into
    steps, and the body gets a point's offsets and sizes. The points are independent, and the blocks
    share them.

    A `fixed` task is one whose boundaries the program chose. It has no grid, every block runs its
    body, no pass merges it with another, and its tiles are padded no more than the chip demands.
    Outside a kernel it states its `blocks`, and gives an id. Buffers order it among other tasks,
    unless it is `manual` or they are `untracked`; blocks start `together` if they wait for one another.
  }];
  let arguments = (ins Indices:$extents, Optional<Index>:$blocks, Variadic<I64>:$after,
                       Variadic<AnyMemRef>:$untracked, DenseI64ArrayAttr:$steps, UnitAttr:$fixed,
                       OptionalAttr<StrAttr>:$label, UnitAttr:$manual, UnitAttr:$together);
  let results = (outs Optional<I64>:$id);
  let regions = (region SizedRegion<1>:$body);
}

def Tile_StageOp : COp<TileDialect, "stage", [RecursiveMemoryEffects, SingleBlock, NoTerminator],
                       "tile_stage_verify", "tile_stage"> {
  let summary = "One kind of core's part of a task";
  let description = [{
        pto_tile.stage [%i, %rows] in %n by 16, ... { body }

    A grid inside a task, all of it for the cube core or all for the vector cores. Stages pass their
    results through buffers. `halves` is an axis and an offset: the first vector core takes the points
    below that offset, and the second the rest. Without it, the first takes them all.
  }];
  let arguments = (ins Indices:$extents, DenseI64ArrayAttr:$steps,
                       OptionalAttr<DenseI64ArrayAttr>:$halves);
  let regions = (region SizedRegion<1>:$body);
}

class PositionOp<string mnemonic, string text>
    : COp<TileDialect, mnemonic, [NoMemoryEffect], "tile_in_task_verify"> {
  let summary = text;
  let results = (outs Index:$result);
  let assemblyFormat = "attr-dict";
}
def Tile_BlockIndexOp : PositionOp<"block_index", "Which of the task's blocks is running">;
def Tile_BlockCountOp : PositionOp<"block_count", "How many blocks the task has">;
def Tile_LaneOp : PositionOp<"lane", "Which of the block's two vector cores is running">;

def Tile_AgainOp : COp<TileDialect, "again", [MemoryEffects<[MemWrite]>], "tile_again_verify"> {
  let summary = "The loop around it ends with this iteration, unless the condition holds";
  let description = [{
    It stands directly in a scf.for. This is how a task has a `while`.
  }];
  let arguments = (ins I1:$condition);
  let assemblyFormat = "$condition attr-dict";
}

def Side : CEnum<"CoreSide", "SIDE", ["vector", "cube"]>;
def MemoryPipe : CEnum<"MemoryPipe", "VIA", ["scalar", "mte2", "mte3", "fix"]>;
def Tile_SyncOp : COp<TileDialect, "sync", [MemoryEffects<[MemWrite]>], "tile_in_task_verify"> {
  let summary = "The other kind of core waits for all that one `side` has given a pipe";
  let arguments = (ins Side:$side, MemoryPipe:$pipe);
  let assemblyFormat = "$side $pipe attr-dict";
}

class SemaphoreOp<string mnemonic, string text>
    : COp<TileDialect, mnemonic, [MemoryEffects<[MemWrite]>], "tile_semaphore_verify"> {
  let summary = text;
  let description = [{
    Counting semaphores, which order the stages of a task. Each `side` has one for each channel, and
    may be at most 15 signals ahead of the other's waits.
  }];
  let cClass = "semaphore";
  let arguments = (ins Side:$side, ConfinedAttr<I64Attr, [IntMinValue<0>, IntMaxValue<4>]>:$channel);
  let assemblyFormat = "$side $channel attr-dict";
}
def Tile_SignalOp : SemaphoreOp<"signal", "That side signals, once its stores so far are done">;
def Tile_AwaitOp : SemaphoreOp<"await", "The other side waits for that side's next signal">;

// ---- Global memory ----

def Tile_WindowOp : COp<TileDialect, "window", [SameVariadicOperandSize], "tile_window_verify"> {
  let summary = "A strided part of a buffer";
  let description = [{
    Offset and strides count elements. Using it is a run-time error unless it lies `inside`. As a
    matrix, its leading axes are the rows. If it is `per_lane`, each vector core uses a window of its
    own; otherwise only the first writes there.

    It counts as new, so that CSE never merges two loads that the program wrote.
  }];
  let arguments = (ins AnyMemRef:$buffer, Index:$offset, I1:$inside, Indices:$sizes,
                       Indices:$strides, UnitAttr:$per_lane, UnitAttr:$halved);
  let results = (outs Res<Window, "", [MemAlloc]>:$result);
  let assemblyFormat = [{
    $buffer `at` $offset `sizes` ` ` `[` $sizes `]` `strides` ` ` `[` $strides `]` `if` $inside
    attr-dict `:` type($buffer) `->` type($result)
  }];
}

def Tile_LoadOp : COp<TileDialect, "load", [], "tile_load_verify"> {
  let summary = "Reads a tile from memory; a matrix operand may widen to f32";
  let description = [{
    `axes` names the buffer's axes that the tile's rows and columns run along; -1 for a single row.
    A window takes no offsets.

    A load is not clipped.
  }];
  let arguments = !con((ins Arg<Memory, "", [MemRead]>:$source), Valid,
                       (ins Indices:$offsets, DenseI64ArrayAttr:$axes));
  let results = (outs Tile:$result);
  let assemblyFormat =
      !strconcat("$source (`` `[` $offsets^ `]`)?", validFormat, "`axes` $axes", fromTo);
}

// `relu`, and an f32 `scale` of i32 sums, which saturates, are discardable attributes here,
// since stored bytecode fixes an op's own attributes.
class StoreOp<string mnemonic, string text, list<MemoryEffect> effects>
    : COp<TileDialect, mnemonic, [], "tile_store_verify"> {
  let summary = text;
  let arguments = (ins Tile:$source, Arg<Memory, "", effects>:$buffer, Indices:$offsets,
                       DenseI64ArrayAttr:$axes);
  let assemblyFormat = [{
    $source `into` $buffer (`` `[` $offsets^ `]`)? `axes` $axes attr-dict
    `:` qualified(type($source)) `,` type($buffer)
  }];
}
def Tile_StoreOp : StoreOp<"store", "Writes a tile's valid region, or else exactly what a window "
                                    "covers; an accumulator may narrow, and clamp at 0", [MemWrite]>;
def Tile_AtomicAddOp : StoreOp<"atomic_add", "A store that adds to what is there", [MemRead, MemWrite]>;

def Tile_LoadIntoOp : TileOp<"load_into", "The tile, with a window loaded into part of it",
                             "tile_load_into_verify", [AllTypesMatch<["source", "result"]>]> {
  let arguments = (ins Tile:$source, Arg<Window, "", [MemRead]>:$window, Index:$row, Index:$col);
  let assemblyFormat = !strconcat("$source", cornerFormat,
      "`from` $window attr-dict `:` qualified(type($source)) `,` type($window)");
}

def Tile_RoutineOp : COp<TileDialect, "routine", [AttrSizedOperandSegments], "tile_routine_verify"> {
  let summary = "On the cpu target, a whole tensor op on buffers where they lie";
  let description = [{
    ptoc/routines.h lists the names, and what each takes.
  }];
  let arguments = (ins Arg<AnyMemRef, "", [MemRead, MemWrite]>:$buffer,
                       Arg<Variadic<AnyMemRef>, "", [MemRead]>:$sources, Indices:$options,
                       StrAttr:$routine);
  let assemblyFormat = [{
    $routine $sources `into` $buffer ` ` `[` $options `]` attr-dict `:` type($sources) `into` type($buffer)
  }];
}

def Tile_ReadOp : COp<TileDialect, "read", [], "tile_element_verify"> {
  let summary = "A window's first element";
  let description = [{
    These two work on the host as well.
  }];
  let arguments = (ins Arg<Window, "", [MemRead]>:$window);
  let results = (outs Scalar:$result);
  let assemblyFormat = "$window attr-dict `:` type($window) `->` type($result)";
}
def Tile_WriteOp : COp<TileDialect, "write", [], "tile_element_verify"> {
  let summary = "Changes a window's first element";
  let arguments = (ins Arg<Window, "", [MemWrite]>:$window, Scalar:$value);
  let assemblyFormat = "$value `into` $window attr-dict `:` type($value) `,` type($window)";
}

// ---- Arithmetic ----

class UnaryOp<string mnemonic, string text>
    : TileOp<mnemonic, text, "tile_unary_verify", [AllTypesMatch<["source", "result"]>]> {
  let cClass = "unary";
  let arguments = (ins Tile:$source);
  let assemblyFormat = "$source attr-dict `:` qualified(type($source))";
}

class BinaryOp<string mnemonic, string text>
    : TileOp<mnemonic, text, "tile_binary_verify", [AllTypesMatch<["lhs", "result"]>]> {
  let description = [{
    The right side is a tile of the same shape, a scalar or, for some, one of its rows or columns.
  }];
  let cClass = "binary";
  let arguments = (ins Tile:$lhs, AnyType:$rhs);
  let assemblyFormat = "$lhs `,` $rhs attr-dict `:` qualified(type($lhs)) `,` type($rhs)";
}

class ReduceOp<string mnemonic, string text> : TileOp<mnemonic, text, "tile_reduce_verify"> {
  let cClass = "reduce";
  let arguments = (ins Tile:$source, I64Attr:$axis);
  let assemblyFormat = !strconcat("$source `axis` $axis", fromTo);
}

// A function that the target has no instruction for is replaced by the formula that tensors have.
include "Rows.td"

def Tile_CastOp : TileOp<"cast", "Conversion to another element type", "tile_cast_verify"> {
  let arguments = (ins Tile:$source, OptionalAttr<RoundMode>:$mode, UnitAttr:$saturate);
  let assemblyFormat = !strconcat("$source (`mode` $mode^)? (`saturate` $saturate^)?", fromTo);
}

def Tile_ChooseOp : TileOp<"choose", "`yes` where the comparison holds, and otherwise `no`",
                           "tile_choose_verify"> {
  let description = [{
    All have one shape, but `rhs` and `no` may be scalars.
  }];
  let arguments = (ins Tile:$lhs, AnyType:$rhs, Tile:$yes, AnyType:$no, Predicate:$predicate);
  let assemblyFormat = [{
    $lhs $predicate $rhs `,` $yes `,` $no attr-dict `:` type(operands) `->` qualified(type($result))
  }];
}

def Tile_LookupOp : TileOp<"lookup", "The table's elements, of 2 or 4 bytes, at the given positions",
                           "tile_lookup_verify"> {
  let description = [{
    Both are single rows. Positions are i32, and must lie in the table's valid part.
  }];
  let arguments = (ins Tile:$positions, Tile:$table);
  let assemblyFormat = "$positions `in` $table attr-dict `:` functional-type(operands, results)";
}

def Tile_SortOp : COp<TileDialect, "sort", [NoMemoryEffect,
                      AllTypesMatch<["keys", "sorted_keys"]>,
                      AllTypesMatch<["positions", "sorted_positions"]>], "tile_sort_verify"> {
  let summary = "Sorts keys downwards, and their i32 positions with them";
  let description = [{
    One row of 32, 128, 256, 512, 1024, 2048 or 4096 f32. NaN is the greatest; positions rise among equal keys, and
    must do so at the start.
  }];
  let arguments = (ins Tile:$keys, Tile:$positions);
  let results = (outs Tile:$sorted_keys, Tile:$sorted_positions);
  let assemblyFormat = [{
    $keys `,` $positions attr-dict `:` qualified(type($keys)) `,` qualified(type($positions))
  }];
}

def Tile_MatmulOp : TileOp<"matmul", "Adds lhs @ rhs to an accumulator",
                           "tile_matmul_verify", [AllTypesMatch<["sum", "result"]>]> {
  let description = [{
    `first` discards what the accumulator held. `depth` is how much of k one instruction takes; by
    default, what fits. MX `scales` are [m, k / 32] and [k / 32, n], and k is then a multiple of 64.

    They are given `with` the operands; one row there is instead a bias that replaces the sum when
    `first` holds.
  }];
  let arguments = (ins Tile:$sum, Tile:$lhs, Tile:$rhs, I1:$first, Variadic<Tile>:$extras,
                       OptionalAttr<ConfinedAttr<I64Attr, [IntPositive]>>:$depth);
  let assemblyFormat = [{
    $lhs `,` $rhs `into` $sum `first` $first (`with` `(` $extras^ `:` qualified(type($extras)) `)`)?
    attr-dict
    `:` qualified(type($lhs)) `,` qualified(type($rhs)) `->` qualified(type($sum))
  }];
}

// ---- New tiles ----

def Tile_EmptyOp : TileOp<"empty", "A tile without contents", "tile_stated_verify"> {
  let arguments = Valid;
  let assemblyFormat = !strconcat(validFormat, "attr-dict `:` qualified(type($result))");
}

def Tile_FullOp : TileOp<"full", "One value everywhere", "tile_full_verify"> {
  let arguments = !con((ins AnyType:$value), Valid);
  let assemblyFormat =
      !strconcat("$value", validFormat, "attr-dict `:` type($value) `->` qualified(type($result))");
}

def Tile_IotaOp : TileOp<"iota", "One row of i32, counting up", "tile_iota_verify"> {
  let arguments = !con((ins Index:$start), Valid);
  let assemblyFormat = !strconcat("$start", validFormat, "attr-dict `:` qualified(type($result))");
}

// ---- Shapes, extents and places ----

class RestatingOp<string mnemonic, string text, string verify> : TileOp<mnemonic, text, verify> {
  let arguments = !con((ins Tile:$source), Valid);
  let assemblyFormat = !strconcat("$source", validFormat, fromTo);
}
let cFold = "tile_restating_fold" in {
  def Tile_SetValidOp : RestatingOp<"set_valid", "The same tile, with other valid extents",
                                    "tile_same_tile_verify">;
  def Tile_ReshapeOp : RestatingOp<"reshape", "The same bytes under another shape or element type",
                                   "tile_reshape_verify">;
  def Tile_BroadcastOp : RestatingOp<"broadcast", "Repeats a row or a column", "tile_broadcast_verify">;
}
def Tile_MoveOp : RestatingOp<"move", "A copy, in another space or less valid", "tile_same_tile_verify">;
def Tile_BitcastOp : RestatingOp<"bitcast", "A copy of each row's bytes, as other elements",
                                 "tile_bitcast_verify"> {
  let description = [{
    Between elements of different widths, both tiles have a multiple of 32 columns.
  }];
}

def Space : CEnum<"WantedSpace", "WANTS", ["vec", "mat", "left", "right", "acc"]>; // as PtoSpace
def Tile_PlaceOp : TileOp<"place", "The same tile, which the program asks for in that space",
                          "tile_in_task_verify", [AllTypesMatch<["source", "result"]>]> {
  let arguments = (ins Tile:$source, Space:$space);
  let assemblyFormat = "$source `in` $space attr-dict `:` qualified(type($source))";
}

def Tile_TransposeOp : TileOp<"transpose", "Rows become columns", "tile_transpose_verify"> {
  let arguments = (ins Tile:$source);
  let assemblyFormat = !strconcat("$source", fromTo);
}

def Tile_ExtractOp : TileOp<"extract", "A rectangle of a tile", "tile_extract_verify"> {
  let arguments = !con((ins Tile:$source), Valid, (ins Index:$row, Index:$col));
  let assemblyFormat = !strconcat("$source", cornerFormat, validFormat, fromTo);
}

def Tile_PatchesOp : TileOp<"patches", "Some columns of the matrix of an image's patches",
                            "tile_patches_verify"> {
  let description = [{
    Each row of the source is 16 channels, as [height, width, channels]. The matrix has a row for each
    output, and the columns [source row, filter row, filter column, channel]. `geometry` has the
    height and the width of the image, the filter, the strides and the dilations, and then the padding
    on the left and on the right.
  }];
  let arguments = !con((ins Tile:$source), Valid, (ins Index:$col, DenseI64ArrayAttr:$geometry));
  let assemblyFormat = !strconcat("$source `from` $col", validFormat, fromTo);
}

def Tile_InsertOp : TileOp<"insert", "The tile, with a part's valid region written into it",
                           "tile_insert_verify", [AllTypesMatch<["source", "result"]>]> {
  let arguments = !con((ins Tile:$source), Valid, (ins Tile:$part, Index:$row, Index:$col));
  let assemblyFormat = !strconcat("$part `into` $source", cornerFormat, validFormat,
      "attr-dict `:` qualified(type($part)) `,` qualified(type($source))");
}

def Padding : CEnum<"Padding", "FILL", ["zero", "max", "min"]>;
def Tile_FillPadOp : TileOp<"fillpad", "The source where it is valid, and elsewhere the padding",
                            "tile_fillpad_verify"> {
  let arguments = !con((ins Tile:$source), Valid, (ins Padding:$pad));
  let assemblyFormat = !strconcat("$source `with` $pad", validFormat, fromTo);
}

def Tile_GetOp : COp<TileDialect, "get", [NoMemoryEffect], "tile_get_verify"> {
  let summary = "One element of a tile";
  let arguments = (ins Tile:$source, Index:$row, Index:$col);
  let results = (outs Scalar:$result);
  let assemblyFormat =
      !strconcat("$source", cornerFormat, "attr-dict `:` qualified(type($source)) `->` type($result)");
}
def Tile_SetOp : TileOp<"set", "The tile, with one element changed", "tile_in_task_verify",
                        [AllTypesMatch<["source", "result"]>]> {
  let arguments = (ins Tile:$source, Index:$row, Index:$col, Scalar:$value);
  let assemblyFormat = !strconcat("$value `into` $source", cornerFormat,
                                  "attr-dict `:` type($value) `,` qualified(type($source))");
}

include "tile/Format1.td"
