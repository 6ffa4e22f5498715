// The ops of pto/micro.h. Those on registers are the rows of ptoc/vf.def, each in its form.
#include "pto/micro.h"
#include "ptoc/rules/element_sets.h"

// A row gives its leading fields in order, and leaves out whatever does not apply.
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

// clang-format off
#define OF(family) (1U << MODES_##family)
#define EFFECTS .has_effects = true

// FORM(name, elements, summary) is one row or several.
#define ROW(name, set, summary, ...) {"pto." name, summary, __VA_ARGS__, .elements = (set)},
#define WIDTHS(X, ...) X(8, __VA_ARGS__) X(16, __VA_ARGS__) X(32, __VA_ARGS__)

#define FORM_unary(op, ...)      ROW(#op, __VA_ARGS__, "v m", "v", #op "(%0, $0, $1, MODE_ZEROING)")
#define FORM_reduce(op, ...)     ROW(#op, __VA_ARGS__, "v m", "w", #op "(%0, $0, $1, MODE_ZEROING)")
#define FORM_binary(op, ...)     ROW(#op, __VA_ARGS__, "v v m", "v", #op "(%0, $0, $1, $2, MODE_ZEROING)")
#define FORM_select(op, ...)     ROW(#op, __VA_ARGS__, "v v m", "v", #op "(%0, $0, $1, $2)")
#define FORM_shift(op, ...)      ROW(#op, __VA_ARGS__, "v i m", "v", #op "(%0, $0, &1, $2, MODE_ZEROING)", .verify = verify_same_width)
#define FORM_scalar(op, ...)     ROW(#op, __VA_ARGS__, "v s m", "v", #op "(%0, $0, $1, $2, MODE_ZEROING)")
#define FORM_accumulate(op, ...) ROW(#op, __VA_ARGS__, "v v v m", "v", "%0 = $0;" #op "(%0, $1, $2, $3, MODE_ZEROING)")
#define FORM_axpy(op, ...)       ROW(#op, __VA_ARGS__, "v v s m", "v", "%0 = $1;" #op "(%0, $0, $2, $3, MODE_ZEROING)")
#define FORM_difference(op, ...) ROW(#op, __VA_ARGS__, "v v m \"part", "w", #op "(%0, $0, $1, $2, #part)", {{"part", OF(PARITY)}})
#define FORM_long_multiply(op, ...) ROW(#op, __VA_ARGS__, "v v m", "v v", #op "(%0, %1, $0, $1, $2)")
#define FORM_carry(op, ...)      ROW(#op, __VA_ARGS__, "v v m", "v m", #op "(%1, %0, $0, $1, $2)")
#define FORM_carry_on(op, ...)   ROW(#op, __VA_ARGS__, "v v m m", "v m", #op "(%1, %0, $0, $1, $2, $3)")
#define FORM_compare(op, ...)    ROW(#op, __VA_ARGS__, "v v m \"cmp_mode", "m", #op "_#cmp_mode(%0, $0, $1, $2)", {{"cmp_mode", OF(TEST)}})
#define FORM_compare_scalar(op, ...) ROW(#op, __VA_ARGS__, "v s m \"cmp_mode", "m", #op "_#cmp_mode(%0, $0, $1, $2)", {{"cmp_mode", OF(TEST)}})
#define FORM_find(op, ...)       ROW(#op, __VA_ARGS__, "v m", "v m", #op "(%0, %1, $0, $1)")
#define FORM_histogram(op, ...)  ROW(#op, __VA_ARGS__, "i v m n", "i", "%0 = $0;" #op "(%0, $1, $2, $3 ? Bin_N1 : Bin_N0)")
#define FORM_convert(op, ...)    ROW(#op, __VA_ARGS__, "v k", "w", "",                             \
  {{"rnd", OF(ROUNDING)}, {"sat", OF(SATURATION)}, {"part", OF(PARITY) | OF(QUARTER)}}, .verify = verify_conversion)
#define FORM_scale(op, ...)      ROW(#op, __VA_ARGS__, "v s m \"rnd \"part", "w", #op "(%0, $0, $1, $2, #part)", \
  {{"rnd", OF(ROUNDING)}, {"part", OF(PARITY)}}, .verify = verify_conversion)
#define FORM_round(op, ...)      ROW(#op, __VA_ARGS__, "v m \"round_mode", "v", #op "(%0, $0, #round_mode, $1, MODE_ZEROING)", {{"round_mode", OF(ROUNDING)}})
#define FORM_fill(op, ...)       ROW(#op, __VA_ARGS__, "s", "v", #op "(%0, $0)")
#define FORM_spread(op, ...)     ROW(#op, __VA_ARGS__, "* m", "v", "", {{"position", OF(END)}}, .verify = verify_spread)
#define FORM_count(op, ...)      ROW(#op, __VA_ARGS__, "s", "v", #op "(%0, $0, #order=INC_ORDER)", {{"order", OF(ORDER)}})
#define FORM_move(op, ...)       // values need no moving
#define FORM_permute(op, ...)    ROW(#op, __VA_ARGS__, "v i", "v", #op "(%0, $0, ^1)", .verify = verify_same_width)
#define FORM_two(op, ...)        ROW(#op, __VA_ARGS__, "v v", "v v", #op "(%0, %1, $0, $1)")
#define FORM_pack(op, ...)       ROW(#op, __VA_ARGS__, "v \"part", "i", #op "(%0, $0, #part)", {{"part", OF(HALF)}})
#define FORM_unpack(op, ...)                                                                       \
  ROW("vsunpack", __VA_ARGS__, "v o", "i", #op "(%0, &0, $1 ? HIGHER : LOWER)")                    \
  ROW("vzunpack", __VA_ARGS__, "v o", "i", #op "(%0, ^0, $1 ? HIGHER : LOWER)")
#define FORM_squeeze(op, ...)    ROW(#op, __VA_ARGS__, "v m", "v", #op "(%0, $0, $1, #mode=MODE_STORED)", {{"mode", OF(KEEPING)}}, EFFECTS)
#define FORM_rank(op, ...)       ROW(#op, __VA_ARGS__, "v m", "v", #op "(%0, $1)")

#define PATTERN(bits, op, ...)   ROW(#op "_b" #bits, __VA_ARGS__, "\"pattern", "k", "%0 = " #op "_b" #bits "(#pattern)", {{"pattern", OF(PATTERN)}})
#define TAIL(bits, op, ...)      ROW(#op "_b" #bits, __VA_ARGS__, "n", "k n", "")
#define TAIL_OF(bits, op, ...)   ROW(#op "_b" #bits, __VA_ARGS__, "n n", "k", "%0 = " #op "_b" #bits "($0, $1)")
#define TWO_MASKS(bits, op, ...) ROW(#op "_b" #bits, __VA_ARGS__, "k k", "k k", #op "_b" #bits "(%0, %1, $0, $1)")
#define GLOBAL_MASK(bits, op, ...) ROW(#op "_b" #bits, __VA_ARGS__, "", "k", "%0 = " #op "_b" #bits "()", EFFECTS)
#define FORM_pattern(...)        WIDTHS(PATTERN, __VA_ARGS__)
#define FORM_tail(...)           WIDTHS(TAIL, __VA_ARGS__)
#define FORM_tail_of(...)        WIDTHS(TAIL_OF, __VA_ARGS__)
#define FORM_two_masks(...)      WIDTHS(TWO_MASKS, __VA_ARGS__)
#define FORM_global_mask(...)    GLOBAL_MASK(16, __VA_ARGS__) GLOBAL_MASK(32, __VA_ARGS__)
#define FORM_logic(op, ...)      ROW(#op, __VA_ARGS__, "k k k", "k", #op "(%0, $0, $1, $2)")
#define FORM_negate(op, ...)     ROW(#op, __VA_ARGS__, "k k", "k", #op "(%0, $0, $1)")
#define FORM_mask_half(op, ...)  ROW(#op, __VA_ARGS__, "k \"part", "k", #op "(%0, $0, #part)", {{"part", OF(HALF)}})
#define FORM_bits(op, ...)       ROW(#op, __VA_ARGS__, "v n", "k", #op "(%0, ^0, $1)")

#define STRIDES(block, repeat)   "int32_t(" block ") << 16 | uint16_t(" repeat ")"
#define FORM_load(op, ...)       ROW(#op, __VA_ARGS__, "p[o]", "v p?", "vlds(%0, $0, $1, #dist=NORM+)", {{"dist", OF(PLAIN) | OF(LOAD)}}, EFFECTS)
#define FORM_load_two(op, ...)   ROW(#op, __VA_ARGS__, "p[n] \"dist", "v v p?", "vlds(%0, %1, $0, $1, #dist+)", {{"dist", OF(LOAD_TWO)}}, EFFECTS)
#define FORM_load_blocks(op, ...) ROW(#op, __VA_ARGS__, "p n n k", "v p?", #op "(%0, $0, " STRIDES("$1", "$2") ", $3+)", EFFECTS)
#define FORM_prime(op, ...)      ROW(#op, __VA_ARGS__, "p", "a", #op "(%0, $0)", EFFECTS)
#define FORM_load_on(op, ...)    ROW(#op, __VA_ARGS__, "p a n?", "v a p?", "%1 = $1;" #op "(%0, %1, $0, $2+)", EFFECTS)
#define FORM_gather(op, ...)     ROW(#op, __VA_ARGS__, "p i k", "v", #op "(%0, $0, ^1, $2)", EFFECTS)
#define FORM_store(op, ...)      ROW(#op, __VA_ARGS__, "v p[o] k", "p?", "vsts($0, $1, $2, #dist=NORM_B@, $3+)", {{"dist", OF(STORE)}}, EFFECTS)
#define FORM_store_two(op, ...)  ROW(#op, __VA_ARGS__, "v v p[n] \"dist k", "p?", "vsts($0, $1, $2, $3, #dist, $4+)", {{"dist", OF(STORE_TWO)}}, EFFECTS)
#define FORM_store_blocks(op, ...) ROW(#op, __VA_ARGS__, "v p n n k", "p?", #op "($0, $1, " STRIDES("$2", "$3") ", $4+)", EFFECTS)
#define FORM_scatter(op, ...)    ROW(#op, __VA_ARGS__, "v p i k", "", #op "($0, $1, ^2, $3)", EFFECTS)
#define FORM_store_on(op, ...)   ROW(#op, __VA_ARGS__, "a n v p", "a p?", "%0 = $0;" #op "(%0, $1, $2, $3+)", EFFECTS)
#define FORM_store_kept(op, ...) ROW(#op, __VA_ARGS__, "a v p \"mode", "a", "%0 = $0;" #op "(%0, $1, $2, #mode)", {{"mode", OF(UPDATE)}}, EFFECTS)
#define FORM_flush(op, ...)      ROW(#op, __VA_ARGS__, "a p n", "p?", #op "($0, $1, $2+)", EFFECTS)
#define FORM_flush_kept(op, ...) ROW(#op, __VA_ARGS__, "a p", "", #op "($0, $1)", EFFECTS)
#define FORM_mask_on(op, ...)    ROW(#op, __VA_ARGS__, "a k p", "a p", "%0 = $0;%1 = $2;" #op "(%0, $1, %1)", EFFECTS)
#define FORM_clear(op, ...)      ROW(#op, __VA_ARGS__, "\"spr", "", #op "(#spr)", {{"spr", OF(SPECIAL)}}, EFFECTS)
#define FORM_barrier(op, ...)    ROW(#op, __VA_ARGS__, "\"kind", "", #op "(#kind)", {{"kind", OF(BARRIER)}}, EFFECTS)
// These have a second op, whose offset counts what it moves, up to a block.
#define FORM_load_mask(op, ...)                                                                    \
  ROW("plds", __VA_ARGS__, "p[n] \"dist", "k p?", "plds(%0, $0, $1, #dist+)", {{"dist", OF(PLAIN) | OF(LOAD_MASK)}}, EFFECTS) \
  ROW("pldi", __VA_ARGS__, "p[n] \"dist", "k p?", "plds(%0, $0, $1 * (#dist == US ? 16 : 32), #dist+)", {{"dist", OF(PLAIN) | OF(LOAD_MASK)}}, EFFECTS)
#define FORM_store_mask(op, ...)                                                                   \
  ROW("psts", __VA_ARGS__, "k p[n] \"dist", "p?", "psts($0, $1, $2, #dist+)", {{"dist", OF(PLAIN) | OF(STORE_MASK)}}, EFFECTS) \
  ROW("psti", __VA_ARGS__, "k p[n] \"dist", "p?", "psts($0, $1, $2 * (#dist == PK ? 16 : 32), #dist+)", {{"dist", OF(PLAIN) | OF(STORE_MASK)}}, EFFECTS)
#define FORM_store_offset(op, ...)                                                                 \
  ROW("sprsts", __VA_ARGS__, "\"spr p[n]", "p?", "sprsts(#spr, $0, $1+)", {{"spr", OF(SPECIAL)}}, EFFECTS) \
  ROW("sprsti", __VA_ARGS__, "\"spr p[n]", "p?", "sprsts(#spr, $0, $1 * 4+)", {{"spr", OF(SPECIAL)}}, EFFECTS)

// Copies, and the registers that govern them.
#define SETTING(name, summary) {"pto." #name, summary, "", "", #name "()", EFFECTS},
#define LOOPS(route, global, local)                                                                \
  {"pto.set_loop_size_" #route, "Sets how often the inner and the outer loop of such copies run", "n n", "", \
   "set_loop_size_" #route "(uint64_t($1) << 21 | $0)", EFFECTS},                                  \
  {"pto.set_loop1_stride_" #route, "Sets the inner loop's strides, of the source and the destination", "n n", "", \
   "set_loop1_stride_" #route "(uint64_t(" local ") << 40 | " global ")", EFFECTS},                \
  {"pto.set_loop2_stride_" #route, "The outer loop's", "n n", "",                                  \
   "set_loop2_stride_" #route "(uint64_t(" local ") << 40 | " global ")", EFFECTS},

// SIMT.
#define SIGNS {"signed"}, {"unsigned"}
#define CACHES {"l1cache"}, {"l2cache"}
#define QUERY(name, summary, call) {"pto.get_" name, summary, "", "n", "%0 = " call, EFFECTS},
#define AXES(name, summary, x, y, z) QUERY(name "_x", summary, x) QUERY(name "_y", summary, y) QUERY(name "_z", summary, z)
#define LANES(name, mask) QUERY("lanemask_" #name, "A bit for each lane that compares so with the thread's", mask)
#define LANE "__cce_simt_get_laneID()"
#define SHUFFLE(name, call) {"pto.shuffle_" #name, "Another lane's value, within groups of `width`", "x n", "x", "%0 = " #call "($0, $1, #width=32)", {{"width"}}, EFFECTS},
#define REDUX(name) {"pto.redux_" #name, "Combines the values of the warp", "x", "x", "%0 = __reduce_" #name "(~0)", {SIGNS}, EFFECTS},
#define ATOMIC(name, call) {"pto.atomic_" #name, "Updates memory atomically, and gives what it held", "q x", "x", "%0 = atomic" #call "(~0, $1)", {SIGNS, {"l2cache"}}, EFFECTS},
#define MATH(name, operands, call) {"pto." #name, "The function of scalars, computed in f32", operands, "x", "%0 = @0(" call ")", .elements = FLOATS | BF16},

// VMI. Without a mask every lane is active, and an inactive lane is 0.
#define VMI(name, summary, operands, results, ...) {"pto.vmi." #name, summary, operands, results, NULL, __VA_ARGS__},
#define VMI_LIKE(name, operands, results, ...) VMI(name, "As `pto." #name "`", operands, results, {{"pmode"}, __VA_ARGS__})

static bool verify_spread(Op op) {
  Type from = value_type(op_operand(op, 0)), elem = micro_elem(op);
  return SAME(from, value_type(op_result(op, 0))) ||
         (format_of(from) && mlirTypeIsAInteger(from) == mlirTypeIsAInteger(elem)) ||
         op_error(op, "takes a register or a scalar of %s, not %s", type_text(elem).s, type_text(from).s);
}

static bool verify_scalar_result(Op op) {
  return elem_bit(value_type(op_result(op, 0))) || op_error(op, "must give a scalar");
}

static bool verify_mat(Op op) {
  PtoSpace space;
  Value pointer = op_operand(op, *micro_row(op)->operands != '*');
  return (local_ptr_read(value_type(pointer), NULL, &space) && space == PTO_MAT) ||
         op_error(op, "needs a pointer to l1, not %s", type_text(value_type(pointer)).s);
}

const MicroRow micro_rows[] = {
#define PTO_VF(name, form, kernel, variant, elements, cost, latency, summary) FORM_##form(name, elements, summary)
#include "ptoc/vf.def"
    {"pto.init_align", "An alignment state that holds nothing", "", "a", "", EFFECTS},
    {"pto.vbitcast", "The same bits as another type", "w", "w", ""},
    {"pto.pbitcast", "The same bits as a mask of another width", "k", "k", ""},

    {"pto.mte_gm_ub", "Copies bursts of bytes to vec: `nburst(count, source stride, stride)`, in any `loop`s of the same, with any `pad(value, left, right)`",
     "g p n n", "", "", EFFECTS, .verify = verify_copy},
    {"pto.mte_ub_gm", "The same the other way, without padding", "p g n", "", "", EFFECTS, .verify = verify_copy},
    {"pto.mte_ub_ub", "Copies bursts of blocks within vec: `nburst(count, source gap, gap)`", "p p n", "",
     "copy_ubuf_to_ubuf($1, $0, 0, $3, $2, $4, $5)", EFFECTS, .verify = verify_copy},
    {"pto.copy_gm_to_ubuf", "The intrinsic behind `mte_gm_ub`", "g p n n n n n b n n n", "",
     "copy_gm_to_ubuf_align_v2($1, $0, $2, $3, $4, $5, $6, $7, $8, $9, $10)", EFFECTS},
    {"pto.copy_ubuf_to_gm", "The intrinsic behind `mte_ub_gm`", "p g n n n n n n", "",
     "copy_ubuf_to_gm_align_v2($1, $0, $2, $3, $4, $5, $6, $7)", EFFECTS},
    {"pto.copy_ubuf_to_cbuf", "Copies bursts of blocks from vec to the cube's mat", "p * n n n n n", "",
     "copy_ubuf_to_cbuf($1, $0, $2, $3, $4, $5, $6)", EFFECTS, .verify = verify_mat},
    {"pto.copy_cbuf_to_ubuf", "And back, to the vector core that the first number names", "* p n n n n n", "",
     "copy_cbuf_to_ubuf($1, $0, $2, $3, $4, $5, $6)", EFFECTS, .verify = verify_mat},
    LOOPS(outtoub, "$0", "$1")
    LOOPS(ubtoout, "$1", "$0")
    SETTING(set_atomic_none, "Makes copies to global memory overwrite it")
    SETTING(set_atomic_add, "Makes them add, once a type is set")
    SETTING(set_atomic_s32, "Sets that type") SETTING(set_atomic_s16, "Likewise") SETTING(set_atomic_s8, "Likewise")
    SETTING(set_atomic_f32, "Likewise") SETTING(set_atomic_f16, "Likewise") SETTING(set_atomic_bf16, "Likewise")
    {"pto.vbitsort", "Sorts groups of 32 scores with their indices", "p p p n", "", "vbitsort((decltype($1))$0, $1, (__ubuf__ uint32_t *)$2, $3)", EFFECTS},
    {"pto.vmrgsort4", "Merges four such lists", "p p p p p n n", "", "", EFFECTS},
    {"pto.get_vms4_sr", "How much of each list it has taken", "", "n n n n",
     "%0 = get_vms4_sr();%1 = get_vms4_sr() >> 16;%2 = get_vms4_sr() >> 32;%3 = get_vms4_sr() >> 48", EFFECTS},
    {"pto.get_ctrl", "The control register", "", "n", "%0 = get_ctrl()", EFFECTS},
    {"pto.set_ctrl", "Sets it", "n", "", "set_ctrl($0)", EFFECTS},
    {"pto.sbitset0", "A word with one bit cleared", "n n", "n", "%0 = sbitset0($0, $1)"},
    {"pto.sbitset1", "A word with one bit set", "n n", "n", "%0 = sbitset1($0, $1)"},
    {"pto.ld_dev", "Loads a scalar around the cache", "g[o]", "x", "%0 = ld_dev($0 \\+ $1, 0)", EFFECTS},
    {"pto.st_dev", "Stores one", "z g[o]", "", "st_dev($0, $1 \\+ $2, 0)", EFFECTS},
    {"pto.dsb", "Waits for earlier scalar accesses", "\"mem", "", "dsb(#mem)", {{"mem", OF(FENCE)}}, EFFECTS},
    {"pto.dcci", "Writes the scalar cache back", "q", "", "dcci((__gm__ void *)$0, #cache, #dst)", {{"cache", OF(CACHE)}, {"dst", OF(CACHE)}}, EFFECTS},

    AXES("tid", "The thread's place in its launch", "__cce_simt_get_TID_X()", "__cce_simt_get_TID_Y()", "__cce_simt_get_TID_Z()")
    AXES("block_dim", "The launch's extent", "blockDim.x", "blockDim.y", "blockDim.z")
    AXES("block_idx", "The block's place; a grid has only x", "get_block_idx()", "0", "0")
    AXES("grid_dim", "The number of blocks", "get_block_num()", "1", "1")
    QUERY("laneid", "The thread's place in its warp", LANE)
    LANES(eq, "1u << " LANE) LANES(lt, "(1u << " LANE ") - 1") LANES(le, "(2u << " LANE ") - 1")
    LANES(ge, "-(1u << " LANE ")") LANES(gt, "-(2u << " LANE ")")
    {"pto.load", "A thread's load", "q[o]", "x", "", EFFECTS},
    {"pto.store", "A thread's store", "z q[o]", "", "", EFFECTS},
    {"pto.ldg", "`load` from global memory", "g[o]", "x", "", {CACHES}, EFFECTS},
    {"pto.stg", "`store` likewise", "z g[o]", "", "", {CACHES}, EFFECTS},
    {"pto.syncthreads", "Waits for all the threads", "", "", "__sync_workitems()", EFFECTS},
    {"pto.threadfence", "Orders the thread's accesses", "", "", "__threadfence()", EFFECTS},
    {"pto.threadfence_block", "Likewise", "", "", "__threadfence()", EFFECTS},
    {"pto.vote_all", "Whether it holds in all of the warp", "b", "b", "%0 = __all($0)", EFFECTS},
    {"pto.vote_any", "Whether it holds in any lane", "b", "b", "%0 = __any($0)", EFFECTS},
    {"pto.vote_uni", "Whether the lanes agree", "b", "b", "%0 = __all($0) == __any($0)", EFFECTS},
    {"pto.vote_ballot", "A bit for each lane where it holds", "b", "n", "%0 = __ballot($0)", EFFECTS},
    SHUFFLE(idx, __shfl) SHUFFLE(up, __shfl_up) SHUFFLE(down, __shfl_down) SHUFFLE(bfly, __shfl_xor)
    REDUX(add) REDUX(max) REDUX(min)
    ATOMIC(add, Add) ATOMIC(sub, Sub) ATOMIC(max, Max) ATOMIC(min, Min) ATOMIC(and, And) ATOMIC(or, Or)
    ATOMIC(xor, Xor) ATOMIC(exch, Exch)
    {"pto.atomic_cas", "Stores the second value if memory holds the first, and gives what it held", "q x y", "x",
     "%0 = atomicCAS(~0, $1, $2)", {SIGNS, {"l2cache"}}, EFFECTS},
    {"pto.mulhi", "The high half of a product", "x x", "x", "%0 = __mulhi(~0, ~1)", {SIGNS}, .elements = B32 | B64},
    {"pto.mul_i32toi64", "The whole product", "x x", "n", "%0 = uint64_t(~0) * uint64_t(~1)", {SIGNS}, .elements = B32},
    {"pto.convert", "Converts a scalar", "x", "*", "", {SIGNS, {"round", OF(SCALAR_ROUNDING)}, {"sat"}, {"nosat"}}, .verify = verify_scalar_result},
    {"pto.prmt", "The four of eight bytes that the nibbles of a selector name", "x x x", "x", "%0 = __byte_perm($1, $0, $2)", .elements = B32},
    MATH(absf, "x", "__builtin_fabsf($0)")   MATH(sqrt, "x", "__builtin_sqrtf($0)")  MATH(exp, "x", "__builtin_expf($0)")
    MATH(log, "x", "__builtin_logf($0)")     MATH(sin, "x", "__builtin_sinf($0)")    MATH(cos, "x", "__builtin_cosf($0)")
    MATH(ceil, "x", "__builtin_ceilf($0)")   MATH(floor, "x", "__builtin_floorf($0)") MATH(rint, "x", "__builtin_rintf($0)")
    MATH(round, "x", "__builtin_roundf($0)") MATH(pow, "x x", "__builtin_powf($0, $1)")
    MATH(fmin, "x x", "__builtin_fminf($0, $1)") MATH(fmax, "x x", "__builtin_fmaxf($0, $1)")
    MATH(fma, "x x x", "__builtin_fmaf($0, $1, $2)")

    VMI(vload, "Loads a vector; with `group`, as so many rows a stride apart", "p[o] o?", "v", {{"group"}, {"dist_mode"}, {"pmode"}}, EFFECTS)
    VMI(vstore, "Stores one likewise; the last operand is a mask or that stride", "v p[o] *?", "", {{"group"}, {"dist_mode"}, {"pmode"}}, EFFECTS)
    VMI(load, "`vload` of adjacent elements", "p[o]", "v", EFFECTS)
    VMI(store, "`vstore` likewise", "v p[o]", "", EFFECTS)
    VMI(vgather, "Loads the element at each index", "p i m", "v", {{"pmode"}}, EFFECTS)
    VMI(vscatter, "Stores each lane at its index", "v p i m", "", {{"pmode"}}, EFFECTS)
    VMI(vbrc, "Spreads a scalar, or each lane of a shorter vector", "*", "v", {{"group"}})
    VMI(group_broadcast, "`vbrc` of a vector", "w", "v", {{"num_groups"}})
    VMI(vci, "Counts from a scalar, anew in each `group`", "s", "v", {{"order", OF(ORDER)}, {"group"}})
    VMI(create_mask, "A mask of the first lanes", "n", "k")
    VMI(create_group_mask, "A mask of the first lanes of each group", "n", "k", {{"num_groups"}, {"group_size"}})
    VMI(constant_mask, "The mask that `value` gives", "", "k", {{"value"}})
    VMI(pset, "A mask of all lanes, or of none", "\"pattern", "k", {{"pattern", OF(PATTERN)}})
    VMI_LIKE(vadd, "v v m?", "v") VMI_LIKE(vsub, "v v m?", "v") VMI_LIKE(vmul, "v v m?", "v") VMI_LIKE(vdiv, "v v m?", "v")
    VMI_LIKE(vmax, "v v m?", "v") VMI_LIKE(vmin, "v v m?", "v") VMI_LIKE(vshl, "v i m?", "v") VMI_LIKE(vshr, "v i m?", "v")
    VMI_LIKE(vand, "* * k?", "*") VMI_LIKE(vor, "* * k?", "*")  VMI_LIKE(vxor, "* * k?", "*") VMI_LIKE(vnot, "* k?", "*")
    VMI_LIKE(vabs, "v m?", "v")   VMI_LIKE(vneg, "v m?", "v")   VMI_LIKE(vrelu, "v m?", "v")  VMI_LIKE(vexp, "v m?", "v")
    VMI_LIKE(vln, "v m?", "v")    VMI_LIKE(vsqrt, "v m?", "v")  VMI_LIKE(vprelu, "v v m?", "v")
    VMI_LIKE(vadds, "v s m?", "v") VMI_LIKE(vmuls, "v s m?", "v") VMI_LIKE(vmaxs, "v s m?", "v") VMI_LIKE(vmins, "v s m?", "v")
    VMI_LIKE(vshls, "v s m?", "v") VMI_LIKE(vshrs, "v s m?", "v") VMI_LIKE(vlrelu, "v s m?", "v")
    VMI_LIKE(vmula, "v v v m?", "v") VMI_LIKE(vaxpy, "v v s m?", "v") VMI_LIKE(vexpdif, "v v m?", "w")
    VMI_LIKE(vmull, "v v m?", "v v") VMI_LIKE(vaddc, "v v m", "v m") VMI_LIKE(vaddcs, "v v m m", "v m")
    VMI_LIKE(vcmp, "v v m", "m", {"cmp", OF(TEST)}) VMI_LIKE(vcmps, "v s m", "m", {"cmp", OF(TEST)})
    VMI_LIKE(vsel, "m v v", "v")  VMI_LIKE(vselr, "w i", "v")
    VMI_LIKE(vintlv, "v v m?", "v v") VMI_LIKE(vdintlv, "v v m?", "v v")
    VMI(vcadd, "The sum of each `group`", "v m", "w", {{"group"}, {"reassoc"}, {"pmode"}})
    VMI(vcmax, "The greatest of each", "v m", "w", {{"group"}, {"pmode"}})
    VMI(vcmin, "The least of each", "v m", "w", {{"group"}, {"pmode"}})
    VMI(group_reduce_addi, "`vcadd` of integers", "v m", "w", {{"num_groups"}})
    VMI(vdhist, "Adds the count of each byte to its bin", "i v m", "i", {{"pmode"}}, .elements = B8)
    VMI(vchist, "The same, cumulatively", "i v m", "i", {{"pmode"}}, .elements = B8)
    VMI(vcvt, "Converts each lane", "v", "w", {{"rounding", OF(ROUNDING)}, {"saturate", OF(SATURATION)}, {"pmode"}})
    VMI(extsi, "`vcvt` of signed integers", "v", "i", .elements = INTEGERS)
    VMI(extui, "`vcvt` of unsigned ones", "v", "i", .elements = INTEGERS)
    VMI(trunci, "`vcvt` to narrower integers", "v", "i", {{"saturate", OF(SATURATION)}}, .elements = INTEGERS)
    VMI(vinterpret_cast, "The same bits as another type", "v", "w")
    {0},
};
// clang-format on

bool is_micro_row(const void *row) {
  return (uintptr_t)row - (uintptr_t)micro_rows < sizeof micro_rows;
}
