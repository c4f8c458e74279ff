// dlib's five landmarks, and the upright crop that they give.
#ifdef __cplusplus
extern "C" {
#endif

enum { face_chip_side = 150 };

// Gives NULL if the file cannot be read.
void *face_load_predictor(const char *path);

// The pixels and the chip are RGB, row by row. The window is left, top, right, bottom; the points are five x, y pairs.
void face_landmarks(const void *predictor, const void *pixels, int width, int height, const int *window, int *points);
void face_chip(const void *pixels, int width, int height, const int *points, void *chip);

#ifdef __cplusplus
}
#endif
