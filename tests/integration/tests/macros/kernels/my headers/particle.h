#pragma once

#define DRAG 0.5f

typedef enum { LIGHT, HEAVY = 5 } Weight;

typedef struct {
    float3 position;
    float3 velocity;
    float mass;
} Particle;

typedef struct {
    Particle first;
    Weight weight;
} Cell;
