// Which on-chip bytes each tile of a planned kernel holds, and when.
#include "analysis/flow.h"
#include "ir/names.h"
#include "ir/types.h"
#include "ptoc/compiler.h"
#include "report/parts.h"

typedef struct {
  Value tile;
  int space;
  Range bytes;
  int first, last;
} Tenancy;

static Value whole_tile(Value value) {
  for (TileView view; value_def(value).ptr && isa_tile_view(value_def(value), &view);)
    value = view.source;
  return value;
}

// A tile that was first touched before a loop must outlast all its iterations.
static void extend(Tenancy *tenancy, const Step *step, Range bytes) {
  tenancy->bytes = (Range){MIN(tenancy->bytes.min, bytes.min), MAX(tenancy->bytes.max, bytes.max)};
  tenancy->last = MAX(tenancy->last, step->index);
  for (; step && step->index > tenancy->first; step = step->parent->owner)
    if (step_repeats(step)) tenancy->last = MAX(tenancy->last, step->last);
}

static cJSON *describe_tenancy(const Tenancy *tenancy) {
  cJSON *json = cJSON_CreateObject();
  const char *name = value_name(tenancy->tile);
  cJSON_AddStringToObject(json, "name", name ? name : "tile");
  cJSON_AddStringToObject(json, "space", space_name((PtoSpace)tenancy->space));
  cJSON_AddNumberToObject(json, "from", (double)tenancy->bytes.min);
  cJSON_AddNumberToObject(json, "to", (double)tenancy->bytes.max + 1);
  cJSON_AddNumberToObject(json, "first", tenancy->first);
  cJSON_AddNumberToObject(json, "last", tenancy->last);
  return json;
}

static void describe_flow(const Flow *flow, cJSON *json) {
  cJSON *steps = cJSON_AddArrayToObject(json, "steps");
  VEC(Tenancy *) all = {0};
  Map by_tile = {0};
  FOR_EACH(step, flow->steps) {
    cJSON_AddItemToArray(steps, cJSON_CreateString(op_mnemonic((*step)->op)));
    FOR_EACH(access, (*step)->accesses) {
      const Place *place = access->place;
      if (!place->storage || place->storage->space == SPACE_GLOBAL || place->hull.min < 0 ||
          place->hull.max == UNBOUNDED)
        continue;
      Value tile = whole_tile(op_operand((*step)->op, access->operand));
      Tenancy *tenancy = map_get(&by_tile, tile.ptr);
      if (!tenancy) {
        tenancy = ARENA_NEW(flow->arena, Tenancy, 1);
        *tenancy = (Tenancy){tile, place->storage->space, place->hull, .first = (*step)->index};
        map_put(flow->arena, &by_tile, tile.ptr, tenancy);
        VEC_PUSH(flow->arena, &all, tenancy);
      }
      extend(tenancy, *step, place->hull);
    }
  }
  cJSON *tiles = cJSON_AddArrayToObject(json, "tiles");
  FOR_EACH(tenancy, all) cJSON_AddItemToArray(tiles, describe_tenancy(*tenancy));
}

cJSON *describe_memory(Arena *arena, Context context, const char *path) {
  cJSON *json = cJSON_CreateObject();
  MlirModule module = pto_module_read(context, path, NULL, NULL);
  if (!module.ptr) return json;
  Op root = mlirModuleGetOperation(module);
  CallGraph graph = calls_analyse(arena, root);
  const Flow *flow =
      graph.functions.len
          ? flow_analyse(arena, graph.functions.at[graph.functions.len - 1], target_of(root))
          : NULL;
  if (flow) describe_flow(flow, json);
  mlirModuleDestroy(module);
  return json;
}
