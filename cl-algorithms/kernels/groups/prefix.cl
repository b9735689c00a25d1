// Scans one value from each work-item of a group, with barriers alone.

// The local memory that `prefix` needs. It must be left alone for one barrier after that.
#define PREFIX_ROOM (2 * GROUP)

// What the work-items before this one give, combined. Sets `all` to that of the whole group.
TOTAL prefix(TOTAL own, TOTAL identity, TOTAL *all, local TOTAL *room) {
    uint side = 0;
    room[lane()] = own;
    SYNC;
    // Each round looks back four times as far, and writes to the other half of the room.
#pragma unroll
    for (uint step = 1; step < GROUP; step *= 4) {
#pragma unroll
        for (uint k = 1; k < 4; k++)
            if (lane() >= k * step) own = combine(room[(side + lane() - k * step) % PREFIX_ROOM], own);
        side = GROUP - side;
        room[(side + lane()) % PREFIX_ROOM] = own;
        SYNC;
    }
    *all = room[(side + GROUP - 1) % PREFIX_ROOM];
    return lane() ? room[(side + lane() - 1) % PREFIX_ROOM] : identity;
}
