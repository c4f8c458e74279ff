#include <stddef.h>

// A width of zero means failure. The caller gives data, if any, to photo_free.
typedef struct {
  void *data;
  size_t size;
  int width, height;
} photo_result;

int photo_start(void);
photo_result photo_size(const void *file, size_t size);
// EXIF's number, which is 1 for upright, or zero on failure.
int photo_orientation(const void *file, size_t size);
// A strict decoding fails on any warning, and not only on a file that ends early.
photo_result photo_decode(const void *file, size_t size, int longest, int to_srgb, int strict);
photo_result photo_resize(const void *pixels, int width, int height, int left, int top, int crop_width, int crop_height,
                          int new_width, int new_height);
photo_result photo_encode(const void *pixels, int width, int height, int quality);
void photo_free(void *data);
