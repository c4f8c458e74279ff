#include "vips.h"

#include <vips/vips.h>

int photo_start(void) {
  if (VIPS_INIT("waldo")) return -1;
  // Callers bring their own parallelism, and no image is read twice.
  vips_concurrency_set(1);
  vips_cache_set_max(0);
  // Files come from strangers, so only the loaders of the documented formats may see them.
  vips_operation_block_set("VipsForeignLoad", TRUE);
  const char *loaders[] = {"VipsForeignLoadJpegBuffer", "VipsForeignLoadPngBuffer", "VipsForeignLoadWebpBuffer",
                           "VipsForeignLoadTiffBuffer", "VipsForeignLoadNsgifBuffer", "VipsForeignLoadHeifBuffer"};
  for (size_t i = 0; i < G_N_ELEMENTS(loaders); i++) vips_operation_block_set(loaders[i], FALSE);
  g_log_set_handler("VIPS", G_LOG_LEVEL_WARNING, (GLogFunc)vips_error_clear, NULL);
  return 0;
}

// Steps own the images of one pipeline, so that one unref releases them all.
#define STEPS(count)                                                                                                   \
  g_autoptr(VipsImage) owner = vips_image_new();                                                                       \
  VipsImage **step = (VipsImage **)vips_object_local_array(VIPS_OBJECT(owner), count)

static photo_result failed(void) {
  vips_error_clear();
  return (photo_result){0};
}

static photo_result render(VipsImage *image) {
  photo_result result = {.width = image->Xsize, .height = image->Ysize};
  result.data = vips_image_write_to_memory(image, &result.size);
  return result.data ? result : failed();
}

static VipsImage *wrap(const void *pixels, int width, int height) {
  return vips_image_new_from_memory(pixels, (size_t)width * height * 3, width, height, 3, VIPS_FORMAT_UCHAR);
}

photo_result photo_size(const void *file, size_t size) {
  g_autoptr(VipsImage) image = vips_image_new_from_buffer(file, size, "", NULL);
  if (!image) return failed();
  if (vips_image_get_orientation_swap(image)) return (photo_result){.width = image->Ysize, .height = image->Xsize};
  return (photo_result){.width = image->Xsize, .height = image->Ysize};
}

int photo_orientation(const void *file, size_t size) {
  g_autoptr(VipsImage) image = vips_image_new_from_buffer(file, size, "", NULL);
  return image ? vips_image_get_orientation(image) : failed().width;
}

// render_as_srgb reads three 8-bit bands by their embedded profile. One that cannot be used is taken for sRGB.
static photo_result render_as_srgb(VipsImage *image, int grey) {
  STEPS(3);
  if (grey && (vips_extract_band(image, &step[0], 0, NULL) ||
               vips_copy(step[0], &step[1], "interpretation", VIPS_INTERPRETATION_B_W, NULL)))
    return failed();
  if (!vips_icc_transform(grey ? step[1] : image, &step[2], "srgb", "embedded", TRUE, NULL)) return render(step[2]);
  vips_error_clear();
  return render(image);
}

// white_level is the value that stands for white in a floating-point image, which its file does not say. It is usually
// 1. Highlights may pass that, but a mean that does so shows the scale of 8-bit or 16-bit numbers.
static double white_level(double mean) { return mean > 255 ? 65535 : mean > 2 ? 255 : 1; }

// shrink_floats reads a floating-point image as if it had been saved in whole numbers. libvips would cut grey values to
// 0 or 1, and take colours for linear light whatever their profile says.
static int shrink_floats(const void *file, size_t size, int longest, VipsImage **out) {
  STEPS(6);
  // It is read twice, so that it is never all in memory.
  for (int i = 0; i < 2; i++) {
    step[i] = vips_image_new_from_buffer(file, size, "access=sequential,fail_on=truncated", NULL);
    if (!step[i]) return -1;
  }
  VipsInterpretation deep = step[0]->Bands < 3 ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_RGB16;
  double mean;
  if (vips_avg(step[0], &mean, NULL) || vips_linear1(step[1], &step[2], 65535 / white_level(mean), 0.5, NULL) ||
      vips_cast_ushort(step[2], &step[3], NULL) || vips_copy(step[3], &step[4], "interpretation", deep, NULL))
    return -1;
  // Here a profile is no nicety: it is what tells linear light from the usual encoding.
  VipsImage *encoded = step[4];
  if (vips_image_get_typeof(encoded, VIPS_META_ICC_NAME) &&
      !vips_icc_transform(encoded, &step[5], "srgb", "embedded", TRUE, NULL))
    encoded = step[5];
  return vips_thumbnail_image(encoded, out, longest, "height", longest, "size", VIPS_SIZE_DOWN, NULL);
}

static int shrink(const void *file, size_t size, int longest, int strict, VipsImage **out) {
  g_autoptr(VipsImage) header = vips_image_new_from_buffer(file, size, "", NULL);
  if (!header) return -1;
  if (vips_band_format_isfloat(header->BandFmt) &&
      (header->Type == VIPS_INTERPRETATION_B_W || header->Type == VIPS_INTERPRETATION_scRGB))
    return shrink_floats(file, size, longest, out);
  return vips_thumbnail_buffer((void *)file, size, out, longest, "height", longest, "size", VIPS_SIZE_DOWN,
                               "option_string", strict ? "fail_on=warning" : "fail_on=truncated", "fail_on",
                               strict ? VIPS_FAIL_ON_WARNING : VIPS_FAIL_ON_TRUNCATED, NULL);
}

photo_result photo_decode(const void *file, size_t size, int longest, int to_srgb, int strict) {
  STEPS(4);
  if (shrink(file, size, longest, strict, &step[0]) ||
      vips_colourspace(step[0], &step[1], VIPS_INTERPRETATION_sRGB, NULL))
    return failed();
  VipsImage *opaque = step[1];
  if (vips_image_hasalpha(opaque)) {
    VipsArrayDouble *white = vips_array_double_newv(1, 255.0);
    int error = vips_flatten(opaque, &step[2], "background", white, NULL);
    vips_area_unref(VIPS_AREA(white));
    if (error) return failed();
    opaque = step[2];
  }
  if (opaque->Bands != 3 || vips_cast_uchar(opaque, &step[3], NULL)) return failed();
  if (to_srgb && vips_image_get_typeof(step[3], VIPS_META_ICC_NAME)) return render_as_srgb(step[3], step[0]->Bands < 3);
  return render(step[3]);
}

photo_result photo_resize(const void *pixels, int width, int height, int left, int top, int crop_width, int crop_height,
                          int new_width, int new_height) {
  STEPS(3);
  if (!(step[0] = wrap(pixels, width, height)) ||
      vips_extract_area(step[0], &step[1], left, top, crop_width, crop_height, NULL) ||
      vips_resize(step[1], &step[2], (double)new_width / crop_width, "vscale", (double)new_height / crop_height,
                  "kernel", VIPS_KERNEL_CUBIC, NULL))
    return failed();
  return render(step[2]);
}

photo_result photo_encode(const void *pixels, int width, int height, int quality) {
  g_autoptr(VipsImage) image = wrap(pixels, width, height);
  photo_result result = {.width = width, .height = height};
  if (!image ||
      vips_jpegsave_buffer(image, &result.data, &result.size, "Q", quality, "keep", VIPS_FOREIGN_KEEP_NONE, NULL))
    return failed();
  return result;
}

void photo_free(void *data) { g_free(data); }
