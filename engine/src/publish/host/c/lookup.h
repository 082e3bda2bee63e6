#ifndef KILN_LOOKUP_VERSION_1
#define KILN_LOOKUP_VERSION_1

#include <stddef.h>
#include <stdint.h>

typedef enum KilnStatus {
    KILN_OK,
    KILN_DAMAGED,    /* not an archive, or cut short */
    KILN_MISMATCH,   /* its format version or its axes are not this header's */
    KILN_BAD_KEY,    /* a field of the key is none of its enum's values */
    KILN_EXCLUDED,   /* the shader's `where` rules the permutation out */
    KILN_FAILED,     /* it had errors in the last build */
    KILN_NOT_BUILT   /* the last build left it out */
} KilnStatus;

/* Points into the archive's bytes, at a multiple of 16 from their start. Null and 0 unless the status is KILN_OK. */
typedef struct KilnBinary {
    KilnStatus status;
    const void *data;
    size_t size;
} KilnBinary;

static inline uint64_t kilnRead32(const unsigned char *at) {
    return (uint64_t)at[0] | (uint64_t)at[1] << 8 | (uint64_t)at[2] << 16 | (uint64_t)at[3] << 24;
}

static inline uint64_t kilnRead64(const unsigned char *at) {
    return kilnRead32(at) | kilnRead32(at + 4) << 32;
}

static inline KilnBinary kilnRefuse(KilnStatus status) {
    KilnBinary binary = {status, NULL, 0};
    return binary;
}

static inline KilnBinary kilnLookUp(const void *archive, size_t size, uint32_t axisCount, const uint32_t *valueCounts,
                                    const uint32_t *values, const unsigned char *names, uint32_t namesSize) {
    const unsigned char *bytes = (const unsigned char *)archive;
    uint64_t slotCount, binaryCount, binariesAt, slotsAt, namesAt, index, start, length, slot = 0;
    KilnBinary binary;
    if (!bytes || size < 56 || kilnRead32(bytes) != 0x4E4C494Bu) return kilnRefuse(KILN_DAMAGED);
    if (kilnRead32(bytes + 4) != 1 || kilnRead32(bytes + 8) != axisCount || kilnRead32(bytes + 20) != namesSize)
        return kilnRefuse(KILN_MISMATCH);

    /* The counts have 32 bits, so these sums cannot wrap. */
    slotCount = kilnRead32(bytes + 12);
    binaryCount = kilnRead32(bytes + 16);
    binariesAt = 56 + 8 * (uint64_t)axisCount;
    slotsAt = binariesAt + 16 * binaryCount;
    namesAt = slotsAt + 4 * slotCount;
    if (namesAt + namesSize > size) return kilnRefuse(KILN_DAMAGED);

    for (index = 0; index != namesSize; ++index)
        if (bytes[namesAt + index] != names[index]) return kilnRefuse(KILN_MISMATCH);
    for (index = 0; index != axisCount; ++index) {
        const unsigned char *axis = bytes + 56 + 8 * index;
        if (kilnRead32(axis) != valueCounts[index]) return kilnRefuse(KILN_MISMATCH);
        if (values[index] >= valueCounts[index]) return kilnRefuse(KILN_BAD_KEY);
        slot += values[index] * kilnRead32(axis + 4);
    }
    if (slot >= slotCount) return kilnRefuse(KILN_DAMAGED);

    index = kilnRead32(bytes + slotsAt + 4 * slot);
    if (index == 0xFFFFFFFFu) return kilnRefuse(KILN_EXCLUDED);
    if (index == 0xFFFFFFFEu) return kilnRefuse(KILN_FAILED);
    if (index == 0xFFFFFFFDu) return kilnRefuse(KILN_NOT_BUILT);
    if (index >= binaryCount) return kilnRefuse(KILN_DAMAGED);
    start = kilnRead64(bytes + binariesAt + 16 * index);
    length = kilnRead64(bytes + binariesAt + 16 * index + 8);
    if (start > size || length > size - start) return kilnRefuse(KILN_DAMAGED);
    binary.status = KILN_OK;
    binary.data = bytes + start;
    binary.size = (size_t)length;
    return binary;
}

#endif
