// Which elements are selected.

bool is_kept(T x) { return PREDICATE; }
