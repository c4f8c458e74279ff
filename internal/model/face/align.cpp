#include "align.h"

#include <dlib/image_processing/shape_predictor.h>
#include <dlib/image_transforms/interpolation.h>

void *face_load_predictor(const char *path) {
  try {
    auto predictor = std::make_unique<dlib::shape_predictor>();
    dlib::deserialize(path) >> *predictor;
    return predictor.release();
  } catch (const std::exception &) {
    return nullptr;
  }
}

void face_align(const void *predictor, const void *pixels, int width, int height, const int *window, int *points,
                void *chip) {
  dlib::matrix<dlib::rgb_pixel> image(height, width), upright;
  memcpy(&image(0, 0), pixels, 3 * image.size());
  const dlib::rectangle face(window[0], window[1], window[2] - 1, window[3] - 1);
  auto shape = (*static_cast<const dlib::shape_predictor *>(predictor))(image, face);
  for (unsigned long i = 0; i < shape.num_parts(); i++) {
    points[2 * i] = shape.part(i).x();
    points[2 * i + 1] = shape.part(i).y();
  }
  // The embedder was trained with this much of the head around the face.
  dlib::extract_image_chip(image, dlib::get_face_chip_details(shape, face_chip_side, 0.25), upright);
  memcpy(chip, &upright(0, 0), 3 * upright.size());
}
