// What a map makes of one element, or of two.

#ifdef Y
OUT compute(T x, Y y) { return EXPRESSION; }
#else
OUT compute(T x) { return EXPRESSION; }
#endif
