#include "my headers/particle.h"

typedef struct { float dt; } Step;

kernel void advance(global Cell *cells, Step step) {
    global Particle *particle = &cells[get_global_id(0)].first;
    particle->position += particle->velocity * step.dt;
}
