// A mistake that only the driver's compiler finds, since the name may be a vendor's.

int broken(void) { return UNDECLARED_IN_HEADER; }
