// Ways to change a value, or to seem to, behind a guard's back. This paragraph precedes each kernel.
#define ARGS global uchar *p, long p_at, int a, uint n
#define PROBE(e) p[p_at + (long)(e)] = 1
#define ID ((int)get_global_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)

kernel void excess_initialiser_is_not_run(ARGS) { int i = 9; int t[1] = {1, i = 0}; PROBE(i); }

kernel void excess_member_is_not_run(ARGS) { int i = 9; struct { int x; } s = {1, i = 0}; PROBE(i); }

// Unspecified: C leaves open whether an initialiser that is overridden runs.
kernel void overridden_initialiser_is_not_run(ARGS) { int i = 9; int t[1] = {[0] = (i = 0), [0] = 1}; PROBE(i); }

// Unspecified: C leaves open whether an initialiser that is overridden runs.
kernel void overridden_member_is_not_run(ARGS) { int i = 9; union { int x, y; } u = {.x = (i = 0), .y = 1}; PROBE(i); }

kernel void excess_items_fill_nothing(ARGS) { const int t[2][2] = {{5}, 5, 5, 5, 5}; PROBE(t[0][1]); }

kernel void short_constant_table(ARGS) { const int t[4] = {5, 6}; PROBE(t[ID & 3]); }

kernel void table_of_text(ARGS) { const char t[4] = "\xff"; PROBE(t[ID & 3]); }

kernel void table_read_as_bytes(ARGS) { const int t[2] = {300, 301}; PROBE(((const uchar *)t)[ID & 7]); }

kernel void table_read_unsigned(ARGS) { const char t[2] = {-1, -2}; PROBE(((const uchar *)t)[ID & 1]); }

kernel void braces_left_out(ARGS) { struct { short c[2]; int x; } s = {1, 2, 9}; PROBE(s.x); }

kernel void members_left_out(ARGS) { struct { int x, y; } s = {5}; PROBE(s.y); }

kernel void vector_member_from_scalars(ARGS) { struct { int2 v; int x; } s = {1, 2}; PROBE(s.x); }

kernel void union_is_overwritten(ARGS) { union { int x; uchar b[4]; } u = {1}; u.b[1] = 1; PROBE(u.x); }

kernel void union_changes_sign(ARGS) { union { char x; uchar y; } u; u.x = -1; PROBE(u.y); }

kernel void union_forges_a_pointer(ARGS) { union { global uchar *q; ulong x; } u = {p}; u.x = 8; *u.q = 1; }

kernel void byte_of_a_pointer(ARGS) { global uchar *q = p + p_at; *(uchar *)&q += 9; *q = 1; }

kernel void vector_store_to_a_variable(ARGS) { int2 v = 0; vstore2((int2)(9), 0, (int *)&v); PROBE(v.y); }

// Unspecified: the fourth lane is padding.
kernel void store_of_three_writes_four(ARGS) { int4 v = 9; *(int3 *)&v = (int3)(9); PROBE(v.w); }

kernel void store_at_an_unknown_place(ARGS) { struct { int x, y; } s = {0, 0}; ((int *)&s)[ID & 1] = 9; PROBE(s.y); }

kernel void store_through_either(ARGS) { int x = 0, y = 0; *(ID & 1 ? &x : &y) = 9; PROBE(x); }

kernel void pointer_in_a_struct(ARGS) { int x = 0; struct { int *q; } s = {&x}, t = s; *t.q = 9; PROBE(x); }

kernel void pointer_in_an_array(ARGS) { int x = 0; int *t[2] = {&x, &x}; *t[ID & 1] = 9; PROBE(x); }

kernel void pointer_moves_in_a_loop(ARGS) { int x = 0, y = 0, *q = &y; for (int i = 0; i < 2; i++) { *q = 9; q = &x; } PROBE(x); }

kernel void counter_changes_through_a_pointer(ARGS) { int i, *q = &i, turns = 0; for (i = 0; i < 4 && turns++ < 3; i++) { PROBE(i); *q -= 3; } }

kernel void limit_changes_in_the_loop(ARGS) { int limit = 2; for (int i = 0; i < limit; i++) { PROBE(i); limit = 9; } }

kernel void second_result(ARGS) { int e = 0; frexp(256.0f, &e); PROBE(e); }

kernel void loaded_again(ARGS, global uchar *in) { if (in[0] < 2) { in[0] = 9; PROBE(in[0]); } }

kernel void loaded_through_an_alias(ARGS) { local int t[1]; t[0] = 0; BARRIER; t[0] = ID & 7; BARRIER; PROBE(t[0] & 15); }

kernel void local_scalar_is_shared(ARGS) { local uchar x; x = ID; BARRIER; if (ID == 0) PROBE(x); }

kernel void local_scalar_races_a_guard(ARGS) { local uchar x; x = 0; BARRIER; if (ID == 1) x = 9; BARRIER; if (ID == 0) PROBE(x); }

// Unspecified: `launch` keeps a variable alive if its address outlives it.
int *escape(void) { int x = 0; return &x; }
kernel void dangling_result(ARGS) { int y = 1; *escape() = 1; }

// Unspecified: `launch` keeps a variable alive if its address outlives it.
void leak(int **out) { int x = 0; *out = &x; }
kernel void dangling_out_parameter(ARGS) { int *q; leak(&q); int y = 1; *q = 1; }

kernel void slot_is_reused(ARGS) { int *q; { int x = 0; q = &x; } int y = 9; *q = 0; PROBE(y); }

int set(int *x) { *x = 9; return 0; }
kernel void call_beside_a_read(ARGS) { int x = 0; PROBE(set(&x) + x); }

int set(int *x) { *x = 9; return 0; }
kernel void call_within_an_update(ARGS) { int x = 0; x += set(&x); PROBE(x); }

int set(int *x) { *x = 9; return 1; }
kernel void call_beside_the_target(ARGS) { int x = 0; p[p_at + x] = set(&x); }

int set(int *x) { *x = 0; return 1; }
kernel void call_within_the_target(ARGS) { int x = 9, t[2] = {0}; t[set(&x)] = x; PROBE(t[1] & 15); }

int set(int *x) { *x = 9; return 5; }
kernel void guard_is_outdated_at_once(ARGS) { int x = ID; if (x < set(&x)) PROBE(x); }

kernel void guard_on_the_old_value(ARGS) { int x = ID; if (x++ < 3) PROBE(x); }

kernel void continue_in_do(ARGS) { int i = 0; do { PROBE(i); if (i < 5) continue; break; } while (++i < 9); }

kernel void continue_in_switch(ARGS) { int x = 0; for (int i = 0; i < 3; i++) { PROBE(x); switch (i) { case 0: x = 9; continue; } x = 0; } }

kernel void default_comes_first(ARGS) { int x = 0; switch (ID) { default: x = 9; case 0: PROBE(x); } }

kernel void declaration_is_jumped_over(ARGS) { switch (a) { case 0:; int x = 5; default: PROBE(x); } }

kernel void counter_wraps(ARGS) { int turns = 0; for (uchar i = 250; i < 255 && turns++ < 9; i += 2) PROBE(i); }

kernel void halving_a_negative(ARGS) { int turns = 0; for (int i = -9; i != 0 && turns++ < 9; i >>= 1) PROBE(i); }

kernel void doubling_wraps_to_zero(ARGS) { int turns = 0; for (uchar i = 64; i < 200 && turns++ < 5; i <<= 1) PROBE(i); }

kernel void step_passes_the_limit(ARGS) { int turns = 0; for (char i = 0; i != 5 && turns++ < 9; i += 2) PROBE(i); }

kernel void negative_remainder(ARGS) { PROBE((ID - 3) % 4); }

kernel void overflow_in_a_guard(ARGS) { if (a + ID > a) return; PROBE(ID); }

kernel void divisor_in_an_unused_value(ARGS) { (void)(5 / a); }

// Unspecified: Oclgrind sees no zero divisor in a vector.
kernel void divisor_in_a_vector(ARGS) { int2 v = (int2)(4) / (int2)(1, a); PROBE(v.x); }

kernel void limits_the_wrong_way_round(ARGS) { PROBE(clamp(ID, 3, a)); }

kernel void beyond_24_bits(ARGS) { PROBE(mad24(a, 0, ID)); }

kernel void offset_wraps_the_address(ARGS, global int *q) { q[(ulong)a << 61] = 1; }

kernel void pointers_to_different_buffers(ARGS, global uchar *q) { if (p != q) PROBE(9); }

kernel void null_is_tested(ARGS, global uchar *q) { if (!q) PROBE(9); else q[0] = 1; }

struct __attribute__((packed)) S { char c; int i; };
kernel void misaligned_member(ARGS, global struct S *s) { global int *q = &s->i; *q = 1; }

kernel void misaligned_private(ARGS) { uchar t[9] = {0}; *(int *)(t + (ID & 3)) = 1; }

kernel void barrier_after_an_assignment(ARGS) { int x = 0; if (ID & 1) x = 1; if (x) BARRIER; }

kernel void barrier_after_a_loop(ARGS) { int i = 0; while (i < (ID & 3)) i++; if (i) BARRIER; }

kernel void barrier_after_a_break(ARGS) { for (int i = 0; i < 3; i++) { BARRIER; if (ID == i) break; } }

kernel void barrier_after_a_continue(ARGS) { for (int i = 0; i < 3; i++) { if (ID == i) continue; BARRIER; } }

kernel void barrier_on_the_second_turn(ARGS) { int x = 0; for (int i = 0; i < 3; i++) { if (x) BARRIER; x = ID; } }

kernel void barrier_in_each_branch(ARGS) { if (ID & 1) BARRIER; else BARRIER; }

kernel void barrier_after_a_store(ARGS) { int t[2] = {0, 0}; t[ID & 1] = 1; if (t[0]) BARRIER; }

kernel void barrier_after_a_choice_of_pointer(ARGS) { int x = 0, y = 1; if (*(ID & 1 ? &x : &y)) BARRIER; }

kernel void barrier_on_a_table(ARGS) { const int t[2] = {0, 1}; if (t[ID & 1]) BARRIER; }

kernel void barrier_on_an_atomic(ARGS, global int *q) { if (atomic_inc(q) & 1) BARRIER; }

kernel void barrier_on_a_float(ARGS) { float x = 0; if (ID & 1) x = 1; if (x > 0.5f) BARRIER; }

kernel void barrier_on_a_float_member(ARGS) { struct { float x; } s = {ID}; if (s.x > 0.5f) BARRIER; }

kernel void barrier_on_a_second_result(ARGS) { float x = 0; modf((float)ID, &x); if (x > 0.5f) BARRIER; }

kernel void barrier_on_a_lane(ARGS) { float2 v = 0; v.y = ID; v.x = 1; if (v.y > 0.5f) BARRIER; }

kernel void barrier_on_a_pointer(ARGS, global uchar *q) { if ((size_t)(q + ID) & 1) BARRIER; }

int odd(void) { if (ID & 1) return 1; return 0; }
kernel void barrier_on_a_result(ARGS) { if (odd()) BARRIER; }

void mark(int *x) { if (ID & 1) return; *x = 1; }
kernel void barrier_on_an_out_parameter(ARGS) { int x = 0; mark(&x); if (x) BARRIER; }

int wait(void) { BARRIER; return 1; }
kernel void barrier_after_a_short_circuit(ARGS) { if (ID & 1 && wait()) PROBE(0); }

kernel void barrier_after_a_fall_through(ARGS) { int x = 0; switch (ID) { case 0: x++; case 1: x++; } if (x) BARRIER; }

kernel void counter_after_a_break(ARGS) { int i = n; for (; i >= 3; i -= 3) if (ID == 0) break; PROBE(i); }

kernel void counter_after_its_last_step(ARGS) { int i = 0; while (i < (int)n) i += 3; PROBE(i); }

int divide(int a, int b) { return a / b; }
kernel void nothing_runs_after_a_fault_in_a_call(ARGS, global uchar *in) { int b = in[0]; divide(5, b); PROBE(b ? 0 : 99); }

int pick(int i) { int t[2] = {1, 2}; return t[i]; }
kernel void a_check_in_a_call_bounds_the_index(ARGS, global uchar *in) { int i = in[0]; pick(i); PROBE(i); }
