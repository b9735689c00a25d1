#include "broken.h"

kernel void fill(global int *out) {
    *out = UNDECLARED_IN_FILE;
}
