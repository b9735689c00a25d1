// Reduced from what has failed. This paragraph precedes each kernel.
#define ARGS global uchar *p, long p_at, int a, uint n
#define PROBE(e) p[p_at + (long)(e)] = 1
#define ID ((int)get_global_id(0))
#define BARRIER barrier(CLK_LOCAL_MEM_FENCE)

// As the first kernel of its file, it goes through Oclgrind's optimiser too.
kernel void a_vote_is_optimised(ARGS, global uchar *in) { if (in[0] & 1) BARRIER; PROBE(ID); }

kernel void scalars_fill_vectors_of_an_array(ARGS) { int2 t[] = {1, 2, 3}; PROBE(t[1].y + sizeof t); }

constant int2 TABLE[] = {1, 2, 3};
kernel void scalars_fill_vectors_of_a_table(ARGS) { PROBE(TABLE[ID & 1].y + sizeof TABLE); }

kernel void true_fills_floats(ARGS) { bool b = n < 99; float2 v = b, w = (float2)(b); PROBE(v.x + 4 * w.y); }

kernel void true_updates_a_vector(ARGS) { bool b = n < 99; int2 v = 5; v += b; PROBE(v.x + (v > b).y); }

kernel void true_fills_unsigned_lanes(ARGS) { bool b = n < 99; ulong2 v = b; PROBE(v.x >> 60); }

typedef struct { int n; short c[2]; } Pair;
kernel void each_has_its_own_struct(ARGS, Pair s) { s.c[ID & 1] = 0; s.n = s.n % 2 + 1; BARRIER; PROBE(s.n + (s.c[0] & 7)); }
