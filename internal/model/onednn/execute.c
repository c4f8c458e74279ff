// Running a kernel takes some twenty calls of oneDNN, which are one call from Go here.
#include "onednn.h"

static dnnl_status_t wrap(dnnl_memory_t *memory, dnnl_engine_t engine, const_dnnl_primitive_desc_t kernel,
                          waldo_argument argument) {
  if (argument.count == 0) {
    const_dnnl_memory_desc_t layout = dnnl_primitive_desc_query_md(kernel, dnnl_query_exec_arg_md, argument.role);
    return dnnl_memory_create(memory, layout, engine, argument.data);
  }
  dnnl_memory_desc_t vector = NULL;
  dnnl_data_type_t type = argument.role & DNNL_ARG_ATTR_ZERO_POINTS ? dnnl_s32 : dnnl_f32;
  dnnl_status_t status = dnnl_memory_desc_create_with_tag(&vector, 1, (dnnl_dims_t){argument.count}, type, dnnl_a);
  if (status == dnnl_success) status = dnnl_memory_create(memory, vector, engine, argument.data);
  dnnl_memory_desc_destroy(vector);
  return status;
}

dnnl_status_t waldo_execute(dnnl_engine_t engine, dnnl_primitive_t primitive, const waldo_argument *arguments,
                            int count) {
  const_dnnl_primitive_desc_t kernel;
  dnnl_stream_t stream = NULL;
  dnnl_exec_arg_t wrapped[count];
  dnnl_status_t status = dnnl_primitive_get_primitive_desc(primitive, &kernel);
  for (int i = 0; i < count; i++) {
    wrapped[i] = (dnnl_exec_arg_t){arguments[i].role, NULL};
    if (status == dnnl_success) status = wrap(&wrapped[i].memory, engine, kernel, arguments[i]);
  }
  if (status == dnnl_success) status = dnnl_stream_create(&stream, engine, dnnl_stream_default_flags);
  if (status == dnnl_success) status = dnnl_primitive_execute(primitive, stream, count, wrapped);
  if (status == dnnl_success) status = dnnl_stream_wait(stream);
  dnnl_stream_destroy(stream);
  for (int i = 0; i < count; i++) dnnl_memory_destroy(wrapped[i].memory);
  return status;
}
