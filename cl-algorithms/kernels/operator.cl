// What a reduction or a scan computes: it combines values of the type TOTAL.

TOTAL combine(TOTAL a, TOTAL b) { return COMBINE; }
