#include "point.h"

kernel void weigh(global T *out, global const Point *points) {
    size_t i = get_global_id(0);
    out[i] = SCALE * points[i].weight * points[i].position.z;
}
