// Moves each key to its place by one digit. `share` is a multiple of TILE.
//
// Each tile is first sorted in local memory, by one half of the digit and then by the other, so that
// keys with one digit are written side by side.

// There are 16 counters for each work-item, one for each half digit, and two share a word. The gaps
// in each row of words keep the work-items to different banks, both along rows and across them.
#define ROWS 8
#define PITCH (GROUP + 32)
uint word_at(uint row, uint column) { return row * PITCH + column + column / 32; }

// Sets `places` to where this work-item's `keys` go, for the tile to be in order of four bits.
void find_places(uint *places, const BITS *keys, uint shift, local uint *counters, local uint *room) {
    // Four bits for each half digit, which hold up to ITEMS.
    ulong seen = 0;
    EACH(k) {
        uint at = 4 * (digit_of(keys[k], shift) % 16);
        places[k] = seen >> at & 15;
        seen += 1ul << at;
    }
#pragma unroll
    for (uint row = 0; row < ROWS; row++)
        counters[word_at(row, lane())] = ((uint)seen >> 4 * row & 15) | ((uint)(seen >> 32) >> 4 * row & 15) << 16;
    SYNC;

    // Each work-item scans a run of words. All the low counters come before the high ones.
    uint run = word_at(lane() * ROWS / GROUP, lane() * ROWS % GROUP), own[ROWS], total = 0, all;
#pragma unroll
    for (uint k = 0; k < ROWS; k++) {
        own[k] = total;
        total += counters[run + k];
    }
    uint before = prefix(total, 0, &all, room);
#pragma unroll
    for (uint k = 0; k < ROWS; k++) counters[run + k] = before + (all << 16) + own[k];
    SYNC;

    EACH(k) {
        uint low = digit_of(keys[k], shift) % 16;
        uint start = counters[word_at(low % ROWS, lane())] >> low / ROWS * 16 & 0xffff;
        places[k] += start;
    }
}

KERNEL scatter(global BITS *keys_out, global VALUE *values_out, global const BITS *keys, global const VALUE *values,
               global const INDEX *ends, uint shift, ulong share, ulong n) {
    local BITS tile[TILE];
    WITH_VALUES(local VALUE value_tile[TILE]);
    local uint counters[ROWS * PITCH], room[PREFIX_ROOM];
    // For each digit: where its next key goes, and what to add to a place in this tile to get there.
    local INDEX next[DIGITS], offsets[DIGITS];
    for (uint digit = lane(); digit < DIGITS; digit += GROUP) next[digit] = start_of(digit, ends);

    ulong first = get_group_id(0) * share, end = min(first + share, n);
    for (ulong start = first; start < end; start += TILE) {
        // The last tile is filled up with keys that stay at its end.
        uint count = min(n - start, (ulong)TILE);
        EACH(k) {
            ulong i = start + striped(k);
            tile[striped(k)] = i < n ? keys[i] : IS_SIGNED || IS_FLOAT ? SIGN - 1 : (BITS)-1;
            WITH_VALUES(value_tile[striped(k)] = i < n ? values[i] : 0);
        }
        SYNC;

        BITS own[ITEMS];
        for (uint bits = 0; bits < 8; bits += 4) {
            uint places[ITEMS];
            WITH_VALUES(VALUE own_values[ITEMS]);
            EACH(k) own[k] = tile[blocked(k)];
            WITH_VALUES(EACH(k) own_values[k] = value_tile[blocked(k)]);
            find_places(places, own, shift + bits, counters, room);
            EACH(k) {
                tile[min(places[k], TILE - 1u)] = own[k];
                WITH_VALUES(value_tile[min(places[k], TILE - 1u)] = own_values[k]);
            }
            SYNC;
        }

        EACH(k) {
            uint at = striped(k), digit = digit_of(own[k] = tile[at], shift);
            if (at == 0 || digit != digit_of(tile[at - 1], shift)) offsets[digit] = next[digit] - at;
        }
        SYNC;
        EACH(k) {
            uint at = striped(k), digit = digit_of(own[k], shift);
            INDEX to = offsets[digit] + at;
            if (at < count && to < n) {
                keys_out[to] = own[k];
                WITH_VALUES(values_out[to] = value_tile[at]);
            }
            if (at == TILE - 1 || digit != digit_of(tile[at + 1], shift)) next[digit] = to + 1;
        }
        SYNC;
    }
}
