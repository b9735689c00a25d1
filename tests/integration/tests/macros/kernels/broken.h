// A mistake that only the driver's compiler finds.

int broken(void) { return undeclared_in_header; }
