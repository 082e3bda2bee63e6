#ifndef KILN_LOOKUP_VERSION_2
#define KILN_LOOKUP_VERSION_2

/* As kilnLookUp, for an archive of version 1 or 2. */
static inline KilnBinary kilnLookUp2(const void *archive, size_t size, uint32_t axisCount, const uint32_t *valueCounts,
                                     const uint32_t *values, const unsigned char *names, uint32_t namesSize) {
    const unsigned char *bytes = (const unsigned char *)archive, *axes, *slots;
    uint64_t slotCount, binaryCount, binariesAt, slotsAt, namesAt, index, start, length;
    uint64_t crossed, keyWords, low = 0, high, slot = 0xFFFFFFFFu;
    KilnBinary binary;
    if (!bytes || size < 56 || kilnRead32(bytes) != 0x4E4C494Bu || kilnRead32(bytes + 4) != 2)
        return kilnLookUp(archive, size, axisCount, valueCounts, values, names, namesSize);
    if (kilnRead32(bytes + 8) != axisCount || kilnRead32(bytes + 20) != namesSize) return kilnRefuse(KILN_MISMATCH);

    /* The counts have 32 bits, so these sums cannot wrap. */
    slotCount = kilnRead32(bytes + 12);
    binaryCount = kilnRead32(bytes + 16);
    binariesAt = 56 + 8 * (uint64_t)axisCount;
    slotsAt = binariesAt + 16 * binaryCount;
    namesAt = slotsAt + 4 * slotCount;
    if (namesAt + namesSize > size || slotCount < 3) return kilnRefuse(KILN_DAMAGED);
    axes = bytes + 56;
    slots = bytes + slotsAt;

    for (index = 0; index != namesSize; ++index)
        if (bytes[namesAt + index] != names[index]) return kilnRefuse(KILN_MISMATCH);
    for (index = 0; index != axisCount; ++index) {
        if (kilnRead32(axes + 8 * index) != valueCounts[index]) return kilnRefuse(KILN_MISMATCH);
        if (values[index] >= valueCounts[index]) return kilnRefuse(KILN_BAD_KEY);
    }
    high = kilnRead32(slots + 4);
    keyWords = kilnRead32(slots + 8);
    if (kilnRead32(slots) > axisCount || keyWords > axisCount || 3 + high * (keyWords + 1) > slotCount)
        return kilnRefuse(KILN_DAMAGED);
    crossed = axisCount - kilnRead32(slots);

    /* Finds the row. Each word of the wanted key is put together when it is compared. */
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        const unsigned char *row = slots + 4 * (3 + middle * (keyWords + 1));
        uint64_t word, wanted = 0, found = 0;
        for (word = 0, index = crossed; word != keyWords && wanted == found; ++word) {
            for (wanted = 0; index != axisCount && kilnRead32(axes + 8 * index + 4) / 32 == word; ++index)
                wanted |= (uint64_t)values[index] << kilnRead32(axes + 8 * index + 4) % 32;
            found = kilnRead32(row + 4 * word);
        }
        if (found == wanted) {
            slot = kilnRead32(row + 4 * keyWords);
            break;
        }
        if (found < wanted) low = middle + 1;
        else high = middle;
    }

    /* Follows the nodes, each of which chooses by another axis. */
    for (index = 0; slot >= 0x80000000u && slot < 0xFFFFFFFDu; ++index) {
        uint64_t axis, at = slot - 0x80000000u;
        if (index == crossed || at >= slotCount) return kilnRefuse(KILN_DAMAGED);
        axis = kilnRead32(slots + 4 * at);
        if (axis >= axisCount || at + 1 + values[axis] >= slotCount) return kilnRefuse(KILN_DAMAGED);
        slot = kilnRead32(slots + 4 * (at + 1 + values[axis]));
    }

    if (slot == 0xFFFFFFFFu) return kilnRefuse(KILN_EXCLUDED);
    if (slot == 0xFFFFFFFEu) return kilnRefuse(KILN_FAILED);
    if (slot == 0xFFFFFFFDu) return kilnRefuse(KILN_NOT_BUILT);
    if (slot >= binaryCount) return kilnRefuse(KILN_DAMAGED);
    start = kilnRead64(bytes + binariesAt + 16 * slot);
    length = kilnRead64(bytes + binariesAt + 16 * slot + 8);
    if (start > size || length > size - start) return kilnRefuse(KILN_DAMAGED);
    binary.status = KILN_OK;
    binary.data = bytes + start;
    binary.size = (size_t)length;
    return binary;
}

#endif
