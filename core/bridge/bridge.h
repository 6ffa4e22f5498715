// The parts of MLIR that its C API does not reach. The bridge knows no op and no pass.
#ifndef PTO_BRIDGE_H
#define PTO_BRIDGE_H

#include <mlir-c/IR.h>
#include <mlir-c/Rewrite.h>

#ifdef __cplusplus
extern "C" {
#endif

// Custom syntax. Parsing functions return true on success, and report their own errors.
typedef struct BrParser BrParser;
typedef struct BrPrinter BrPrinter;

// One parameter of a type or attribute; its ODS declaration decides which member is live.
typedef union {
  int64_t i;
  MlirType type;
  MlirAttribute attr;
} BrParam;
enum { BR_MAX_PARAMS = 16 };

MlirContext br_context(BrParser *p);
bool br_error(BrParser *p, const char *message);          // always false
bool br_error_at_start(BrParser *p, const char *message); // at the name of what is being parsed
bool br_accept(BrParser *p, const char *token); // punctuation or a keyword; silent when absent
bool br_expect(BrParser *p, const char *token);
bool br_parse_word(BrParser *p, MlirStringRef *out); // bare or quoted
bool br_parse_int(BrParser *p, int64_t *out);
bool br_parse_dims(BrParser *p, int64_t *out, int capacity,
                   int *out_rank); // `4x?x`, with the last x
bool br_parse_extents(BrParser *p, int64_t *out, int capacity, int *out_rank); // `4x?`
bool br_parse_type(BrParser *p, MlirType *out);
bool br_accept_type(BrParser *p,
                    MlirType *out); // silent when absent; `*out` is null after an error
bool br_parse_attr(BrParser *p, MlirAttribute *out);

// Only while parsing an op. Operands wait in a queue until br_resolve gives the oldest its type.
bool br_parse_operand(BrParser *p);
bool br_accept_operand(BrParser *p); // silent when absent
bool br_resolve(BrParser *p, MlirType type);
bool br_resolve_at(BrParser *p, int index, MlirType type); // out of turn; do not mix the two
MlirValue br_operand(BrParser *p, int index);              // one that is resolved
// Declares the next argument of the next region. With a null type it reads `%name: type`.
bool br_parse_argument(BrParser *p, MlirType type);
bool br_parse_region(BrParser *p); // always has a block
bool br_parse_symbol(BrParser *p); // `@name`, stored as sym_name
bool br_parse_attr_dict(BrParser *p, bool with_keyword);
void br_add_attr(BrParser *p, const char *name, MlirAttribute value);
void br_add_result(BrParser *p, MlirType type);

void br_print(BrPrinter *p, const char *text);
void br_print_int(BrPrinter *p, int64_t value);
void br_print_type(BrPrinter *p, MlirType type);
void br_print_attr(BrPrinter *p, MlirAttribute attr);
// Only while printing an op.
void br_print_value(BrPrinter *p, MlirValue value);
void br_print_argument(BrPrinter *p, MlirValue argument); // `%name: type`
void br_print_symbol(BrPrinter *p, const char *name);
void br_print_region(BrPrinter *p, MlirRegion region); // without its arguments
// `hidden` ends with NULL.
void br_print_attr_dict(BrPrinter *p, MlirOperation op, bool with_keyword,
                        const char *const *hidden);

// Ops without regions that a C table describes, at no cost in compile time. A dialect NAME has them
// by defining `const BrOpTable NAME_op_table`. A row may be NULL, or else outlives the process.
enum { BR_READS = 1, BR_WRITES = 2, BR_ALLOCATES = 4 };
typedef struct {
  void (*list)(void (*add)(void *dialect, const char *name, const void *row), void *dialect);
  bool (*parse)(BrParser *p, const void *row);
  void (*print)(BrPrinter *p, MlirOperation op);
  bool (*verify)(MlirOperation op);
  unsigned (*effects)(MlirOperation op, int operand); // -1 asks about the op as a whole
} BrOpTable;
bool br_is_table_op(MlirOperation op);
const void *br_op_row(MlirOperation op); // NULL for an op that no table describes

// Queries and rewriting.
MlirStringRef br_type_name(MlirType type); // "pto.ptr"
// The bytes of dense elements, or of a resource: one element's for a splat, and bits for i1.
// Null for any other attribute, and for a resource that was elided.
MlirStringRef br_elements_bytes(MlirAttribute elements);
void br_warning(MlirLocation loc, const char *message);
bool br_equivalent(MlirOperation a, MlirOperation b); // isolated ops, whatever their locations
// Adds a pattern that is offered every op.
void br_add_pattern(MlirRewritePatternSet set,
                    bool (*rewrite)(MlirOperation op, MlirRewriterBase rewriter, void *data),
                    void *data);

// Passes over a module. A description must outlive the process: its address is the pass's TypeID.
enum { BR_MAX_OPTIONS = 4 };
typedef struct BrPass {
  const char *name, *help;
  struct {
    const char *name, *help;
  } options[BR_MAX_OPTIONS]; // text, empty by default
} BrPass;
typedef bool BrRunPass(const BrPass *pass, MlirOperation module, const char *const *options);
void br_register_pass(const BrPass *pass, BrRunPass *run, void (*dialects)(MlirDialectRegistry));
// `passes` is pipeline text; the pipeline's options go to its first pass.
void br_register_pipeline(const char *name, const char *help, const char *passes);

// Reading, without verifying. `text` must be followed by a NUL; `name` is the file that locations
// will name. Until it returns, the handlers of fatal signals are its own.
MlirModule br_parse_module(MlirContext context, MlirStringRef text, const char *name);
void br_print_diagnostics(MlirContext context); // with their source lines, while the context lives

// Tools. They read and write files through these; they report their own errors.
typedef struct {
  bool (*read)(const char *path, MlirStringCallback take, void *data); // "-" is standard input
  bool (*write)(const char *path, MlirStringRef text);                 // only after a success
  bool (*parsed)(MlirOperation module, MlirStringRef source); // sees each module before all else
} BrFiles;
typedef bool BrTranslate(MlirOperation module, MlirStringCallback write, void *data);
int br_opt_main(int argc, char **argv, MlirDialectRegistry dialects, BrFiles files);
void br_register_translation(const char *name, const char *help, BrTranslate *translate,
                             BrFiles files);
int br_translate_main(int argc, char **argv, MlirDialectRegistry dialects, BrFiles files);
int br_server_main(int argc, char **argv, MlirDialectRegistry dialects);

#ifdef __cplusplus
}
#endif
#endif
