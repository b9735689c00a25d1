// What every sanitized kernel starts with. The names in capitals are constants that the printer
// defines first.
//
// A stamp holds, from its highest bits down: a group, how many barriers it has passed, a work-item
// in it, a hash of what was written, and the number of the access, which is never zero. `span` is
// the lowest bit of the group, and `tick` that of the count.

static int k_is_foreign(private k_context *k_c, ulong k_a, ulong k_b) {
    return (k_a ^ k_b) >= k_c->span;
}

// Whether a stamp is from this group, since its last barrier.
static int k_is_current(private k_context *k_c, ulong k_other, ulong k_me) {
    return ((uint)k_other != 0) & ((k_other ^ k_me) < k_c->tick);
}

static int k_is_own(ulong k_other, ulong k_me) {
    return (k_other ^ k_me) >> k_ITEM_SHIFT == 0;
}

static int k_differ(ulong k_a, ulong k_b) {
    return ((uint)(k_a ^ k_b) & ((1u << k_ITEM_SHIFT) - 1)) >> k_HASH_SHIFT != 0;
}

typedef uint __attribute__((may_alias)) k_hashed;

// The hash of a cell, where it goes in a stamp.
static uint k_hash(private const char *k_bytes, uint k_size) {
    uint k_h = 0;
    for (uint k_i = 0; k_i < k_size; k_i += k_size < 4 ? 1 : 4) {
        k_h ^= k_size < 4 ? (uchar)k_bytes[k_i] : *(private const k_hashed *)(k_bytes + k_i);
        k_h *= 0x9e3779b1u;
        k_h ^= k_h >> 15;
    }
    return k_h * 0x85ebca6bu >> (32 - k_ITEM_SHIFT + k_HASH_SHIFT) << k_HASH_SHIFT;
}

// A work-item keeps its first finding. A read of unset memory gives way to any other, since a
// missing barrier may be its cause. After a fault, a finding may be only what came of that.
static void k_find(private k_context *k_c, uint k_what, uint k_tag, ulong k_at, ulong k_other) {
    if (k_c->dead || (k_c->found != 0 && (k_c->found < k_UNSET || k_what >= k_UNSET))) return;
    if (k_IS_WATCHED && k_c->record[1] >> k_ALARM_SHIFT) return;
    k_c->found = k_what, k_c->found_tag = k_tag, k_c->found_at = k_at, k_c->found_other = k_other;
}

static uint k_access_of(ulong k_stamp) {
    return (uint)k_stamp & ((1u << k_HASH_SHIFT) - 1);
}

static uint k_item_of(private k_context *k_c, ulong k_stamp) {
    return (uint)((k_stamp & (k_c->tick - 1)) >> k_ITEM_SHIFT);
}

static void k_race(private k_context *k_c, ulong k_me, ulong k_other, uint k_object, ulong k_at) {
    int k_afar = k_is_foreign(k_c, k_other, k_me);
    int k_is_mate = k_item_of(k_c, k_other) - k_c->first_mate < k_c->mates;
    if (k_c->has_acquired || (k_afar ? k_c->trusts_groups : k_is_mate)) return;
    k_find(k_c, k_RACE | k_access_of(k_me), k_object << 1 | k_afar, k_at, k_other);
}

static void k_unset(private k_context *k_c, ulong k_me, uint k_object, ulong k_at) {
    k_find(k_c, k_UNSET | k_access_of(k_me), k_object << 1, k_at, 0);
}

static void k_decide(private k_context *k_c, uint k_decision, uint k_mark) {
    if (k_rarely(k_mark)) k_find(k_c, k_DECISION | k_decision, 0, 0, k_mark);
}

// The mark of some cells together, which is zero if any of them is.
static uint k_get_marks(private const uint *k_marks, ulong k_first, uint k_count) {
    uint k_mark = k_marks[k_first];
    for (uint k_i = 1; k_i < k_count; k_i++) k_mark = min(k_mark, k_marks[k_first + k_i]);
    return k_mark;
}

static void k_set_marks(private uint *k_marks, ulong k_first, uint k_count, uint k_mark) {
    for (uint k_i = 0; k_i < k_count; k_i++) k_marks[k_first + k_i] = k_mark;
}

// The same for cells that share one mark. The first word has a bit for each, and the second that mark.
static uint k_get_bits(private const uint *k_marks, uint k_first, uint k_count) {
    return (~k_marks[0] & ~0u >> (32 - k_count) << k_first) == 0 ? k_marks[1] : 0;
}

static void k_set_bits(private uint *k_marks, uint k_first, uint k_count, uint k_mark) {
    uint k_bits = ~0u >> (32 - k_count) << k_first;
    k_marks[0] = k_mark ? k_marks[0] | k_bits : k_marks[0] & ~k_bits;
    k_marks[1] = max(k_marks[1], k_mark);
}

// The stamp that follows `k_now` after a barrier.
static ulong k_pass(private k_context *k_c, ulong k_now, uint k_barrier) {
    if (!k_rarely(k_is_foreign(k_c, k_now + k_c->tick, k_now))) return k_now + k_c->tick;
    k_find(k_c, k_BARRIERS | k_barrier, 0, k_c->span / k_c->tick - 1, 0);
    return k_now;
}

static ulong k_group(void) {
    return ((ulong)get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
}

static void k_begin(private k_context *k_c) {
    ulong k_items = (ulong)get_local_size(0) * get_local_size(1) * get_local_size(2);
    ulong k_groups = (ulong)get_num_groups(0) * get_num_groups(1) * get_num_groups(2);
    ulong k_own = ((ulong)get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
    k_c->tick = 1UL << (k_ITEM_SHIFT + 63 - clz(2 * k_items - 1));
    k_c->span = 1UL << clz((k_groups - 1) | 1);
    k_c->now_local = k_c->now_global = k_group() * k_c->span | k_own << k_ITEM_SHIFT;
}

// The global id on one axis of the work-item in a stamp. It takes that axis off both numbers.
static ulong k_next_id(private ulong *k_groups, private ulong *k_items, ulong k_count, ulong k_size) {
    ulong k_id = *k_groups % k_count * k_size + *k_items % k_size;
    *k_groups /= k_count, *k_items /= k_size;
    return k_id;
}

// The first work-item to get here with a finding claims the launch's record, and fills it in.
static void k_tell(private k_context *k_c) {
    if (k_c->found == 0 || k_c->record[0] != 0 || atomic_cmpxchg(k_c->record, 0u, k_c->found) != 0) return;
    volatile global ulong *k_numbers = (volatile global ulong *)k_c->record;
    ulong k_other = k_c->found_other, k_groups = k_other / k_c->span, k_items = k_item_of(k_c, k_other);
    ulong k_x = k_next_id(&k_groups, &k_items, get_num_groups(0), get_local_size(0)) + get_global_offset(0);
    ulong k_y = k_next_id(&k_groups, &k_items, get_num_groups(1), get_local_size(1)) + get_global_offset(1);
    ulong k_z = k_next_id(&k_groups, &k_items, get_num_groups(2), get_local_size(2)) + get_global_offset(2);
    atomic_or(k_c->record + 1, k_c->found_tag);
    k_numbers[1] = k_c->found_at;
    k_numbers[2] = k_c->found < k_DECISION ? k_z << k_ITEM_SHIFT | k_access_of(k_other) : k_other;
    k_numbers[3] = get_global_id(0);
    k_numbers[4] = get_global_id(1);
    k_numbers[5] = get_global_id(2);
    k_numbers[6] = k_x;
    k_numbers[7] = k_y;
}
