#include "broken.h"

kernel void fill(global int *out) {
    *out = undeclared_in_file;
}
