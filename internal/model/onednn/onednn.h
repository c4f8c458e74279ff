#include <dnnl.h>
#include <dnnl_debug.h>

typedef struct {
  int role;
  void *data;
  int64_t count;
} waldo_argument;

dnnl_status_t waldo_execute(dnnl_engine_t engine, dnnl_primitive_t primitive, const waldo_argument *arguments, int count);
