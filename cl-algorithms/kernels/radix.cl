// One pass of a radix sort orders the keys by one of their bytes, the digit. Each group takes `share` keys.
//
// `counts` has a row for each digit and a column for each group. So the prefix sums of it, `ends`,
// say where each group's keys with each digit end.

#define DIGITS 256

uint digit_of(BITS key, uint shift) { return ordered(key) >> shift & (DIGITS - 1); }

ulong cell(uint digit) { return digit * (ulong)get_num_groups(0) + get_group_id(0); }

INDEX start_of(uint digit, global const INDEX *ends) { return cell(digit) ? ends[cell(digit) - 1] : 0; }

#ifdef VALUE
#define WITH_VALUES(code) code
#else
#define WITH_VALUES(code)
#define VALUE uchar
#endif
