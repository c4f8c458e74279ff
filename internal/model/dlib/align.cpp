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

static dlib::matrix<dlib::rgb_pixel> to_matrix(const void *pixels, int width, int height) {
  dlib::matrix<dlib::rgb_pixel> image(height, width);
  memcpy(&image(0, 0), pixels, 3 * image.size());
  return image;
}

void face_landmarks(const void *predictor, const void *pixels, int width, int height, const int *window, int *points) {
  const dlib::rectangle face(window[0], window[1], window[2] - 1, window[3] - 1);
  auto shape = (*static_cast<const dlib::shape_predictor *>(predictor))(to_matrix(pixels, width, height), face);
  for (unsigned long i = 0; i < shape.num_parts(); i++) {
    points[2 * i] = shape.part(i).x();
    points[2 * i + 1] = shape.part(i).y();
  }
}

void face_chip(const void *pixels, int width, int height, const int *points, void *chip) {
  std::vector<dlib::point> parts;
  for (int i = 0; i < 5; i++) parts.emplace_back(points[2 * i], points[2 * i + 1]);
  // The embedder was trained with this much of the head around the face.
  const auto details = dlib::get_face_chip_details({dlib::rectangle(width, height), parts}, face_chip_side, 0.25);
  dlib::matrix<dlib::rgb_pixel> upright;
  dlib::extract_image_chip(to_matrix(pixels, width, height), details, upright);
  memcpy(chip, &upright(0, 0), 3 * upright.size());
}
