#include "particle.h"

kernel void push(global Cell *cells, float3 force) {
    cells[get_global_id(0)].first.velocity += force * DRAG;
}
