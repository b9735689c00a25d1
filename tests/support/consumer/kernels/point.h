typedef struct {
    float3 position;
    uchar weight;
} Point;
