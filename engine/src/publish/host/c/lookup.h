#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef enum KilnStatus {
    KILN_OK,
    KILN_DAMAGED,    /* not an archive, or cut short */
    KILN_MISMATCH,   /* of another shader, target or pack, with other axes, or of a newer format */
    KILN_BAD_KEY,    /* a field of the key is none of its enum's values */
    KILN_EXCLUDED,   /* the shader's `where` rules the permutation out */
    KILN_FAILED,     /* it had errors in the last build */
    KILN_NOT_BUILT,  /* the last build left it out */
    KILN_IN_PACK     /* found in a pack's index; give the result to kilnPackLocate */
} KilnStatus;

/* With KILN_OK, `data` points into the archive's bytes, at a multiple of 16 from their start. With any other status
   `size` is 0, and `data` is null, except that KILN_IN_PACK keeps there what kilnPackLocate needs. */
typedef struct KilnBinary {
    KilnStatus status;
    const void *data;
    size_t size;
} KilnBinary;

/* The parts of an archive. kilnOpen has checked that each lies within its bytes. */
typedef struct KilnArchive {
    const unsigned char *bytes, *axes, *binaries, *slots, *names, *owner;
    uint64_t size, version, axisCount, crossedCount, binaryCount, slotCount, namesSize, ownerSize;
    int isSparse, isIndex;
} KilnArchive;

/* What a shader's header knows of its archive. */
typedef struct KilnShader {
    const unsigned char *owner, *names;
    const uint32_t *valueCounts;
    uint32_t ownerSize, namesSize, axisCount;
} KilnShader;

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

static inline KilnStatus kilnOpen(const void *data, size_t size, KilnArchive *archive) {
    const unsigned char *bytes = (const unsigned char *)data;
    uint64_t axesAt = 56, binariesAt, slotsAt, namesAt, flags;
    memset(archive, 0, sizeof *archive);
    if (!bytes || size < 56 || memcmp(bytes, "KILN", 4) != 0) return KILN_DAMAGED;
    archive->version = kilnRead32(bytes + 4);
    if (archive->version == 0) return KILN_DAMAGED;
    if (archive->version > 3) return KILN_MISMATCH;
    flags = archive->version == 2 ? 1 : 0;
    if (archive->version == 3) {
        if (size < 64) return KILN_DAMAGED;
        flags = kilnRead32(bytes + 56);
        if (flags > 3) return KILN_DAMAGED;
        archive->ownerSize = kilnRead32(bytes + 60);
        axesAt = 64;
    }
    archive->isSparse = (flags & 1) != 0;
    archive->isIndex = (flags & 2) != 0;
    archive->axisCount = kilnRead32(bytes + 8);
    archive->slotCount = kilnRead32(bytes + 12);
    archive->binaryCount = kilnRead32(bytes + 16);
    archive->namesSize = kilnRead32(bytes + 20);

    /* The counts have 32 bits, so these sums cannot wrap. */
    binariesAt = axesAt + 8 * archive->axisCount;
    slotsAt = binariesAt + 16 * archive->binaryCount;
    namesAt = slotsAt + 4 * archive->slotCount;
    if (namesAt + archive->namesSize + archive->ownerSize > size) return KILN_DAMAGED;
    archive->bytes = bytes;
    archive->size = size;
    archive->axes = bytes + axesAt;
    archive->binaries = bytes + binariesAt;
    archive->slots = bytes + slotsAt;
    archive->names = bytes + namesAt;
    archive->owner = archive->names + archive->namesSize;
    archive->crossedCount = archive->axisCount;
    if (archive->isSparse) {
        if (archive->slotCount < 3 || kilnRead32(archive->slots) > archive->axisCount) return KILN_DAMAGED;
        archive->crossedCount -= kilnRead32(archive->slots);
    }
    return KILN_OK;
}

static inline uint64_t kilnValueCount(const KilnArchive *archive, uint64_t axis) {
    return kilnRead32(archive->axes + 8 * axis);
}

/* The axis's stride, or what a sparse archive has in its place. */
static inline uint64_t kilnStride(const KilnArchive *archive, uint64_t axis) {
    return kilnRead32(archive->axes + 8 * axis + 4);
}

/* In a damaged archive, this gives a number that is no binary's. */
static inline uint64_t kilnSlot(const KilnArchive *archive, uint64_t index) {
    return index < archive->slotCount ? kilnRead32(archive->slots + 4 * index) : UINT64_MAX;
}

static inline uint64_t kilnDenseEntry(const KilnArchive *archive, const uint32_t *values) {
    uint64_t axis, index = 0;
    for (axis = 0; axis != archive->axisCount; ++axis) index += values[axis] * kilnStride(archive, axis);
    return kilnSlot(archive, index);
}

/* Searches the sorted rows. Each word of the wanted key is put together when it is compared. */
static inline uint64_t kilnRowEntry(const KilnArchive *archive, const uint32_t *values) {
    const uint64_t keyWords = kilnSlot(archive, 2);
    uint64_t low = 0, high = kilnSlot(archive, 1);
    if (keyWords > archive->axisCount || 3 + high * (keyWords + 1) > archive->slotCount) return UINT64_MAX;
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2, row = 3 + middle * (keyWords + 1);
        uint64_t word, axis = archive->crossedCount, wanted = 0, found = 0;
        for (word = 0; word != keyWords && wanted == found; ++word) {
            for (wanted = 0; axis != archive->axisCount && kilnStride(archive, axis) / 32 == word; ++axis)
                wanted |= (uint64_t)values[axis] << kilnStride(archive, axis) % 32;
            found = kilnSlot(archive, row + word);
        }
        if (found == wanted) return kilnSlot(archive, row + keyWords);
        if (found < wanted) low = middle + 1;
        else high = middle;
    }
    return 0xFFFFFFFFu;
}

/* Follows the nodes from the row. Each node chooses by another axis, so a longer path means damage. */
static inline uint64_t kilnSparseEntry(const KilnArchive *archive, const uint32_t *values) {
    uint64_t steps, entry = kilnRowEntry(archive, values);
    for (steps = 0; entry >= 0x80000000u && entry < 0xFFFFFFFDu; ++steps) {
        const uint64_t node = entry - 0x80000000u, axis = kilnSlot(archive, node);
        if (steps == archive->crossedCount || axis >= archive->axisCount) return UINT64_MAX;
        entry = kilnSlot(archive, node + 1 + values[axis]);
    }
    return entry;
}

/* `values` has the index of a value for each of the archive's axes. */
static inline KilnBinary kilnGet(const KilnArchive *archive, const uint32_t *values) {
    uint64_t axis, entry, start, length;
    KilnBinary binary;
    for (axis = 0; axis != archive->axisCount; ++axis)
        if (values[axis] >= kilnValueCount(archive, axis)) return kilnRefuse(KILN_BAD_KEY);
    entry = archive->isSparse ? kilnSparseEntry(archive, values) : kilnDenseEntry(archive, values);
    if (entry == 0xFFFFFFFFu) return kilnRefuse(KILN_EXCLUDED);
    if (entry == 0xFFFFFFFEu) return kilnRefuse(KILN_FAILED);
    if (entry == 0xFFFFFFFDu) return kilnRefuse(KILN_NOT_BUILT);
    if (entry >= archive->binaryCount) return kilnRefuse(KILN_DAMAGED);
    start = kilnRead64(archive->binaries + 16 * entry);
    length = kilnRead64(archive->binaries + 16 * entry + 8);
    if (start > archive->size || length > archive->size - start) return kilnRefuse(KILN_DAMAGED);
    binary.status = KILN_OK;
    binary.data = archive->bytes + start;
    binary.size = (size_t)length;

    /* Before version 3 an index had no flag, but its numbers have 4 bytes, and no bytecode is as short. */
    if (archive->version < 3 ? length == 4 : archive->isIndex) {
        binary.status = KILN_IN_PACK;
        binary.size = 0;
    }
    return binary;
}

/* The index of the value that a key's field names, given the name of the axis's first value. Any other number gives
   an index that is too large, except that 0 stands for the first value where the axis allows that. */
static inline uint32_t kilnValueIndex(uint32_t field, uint32_t first, int zeroIsFirst) {
    return field == 0 && zeroIsFirst ? 0 : field - first;
}

static inline KilnBinary kilnLookUp(const void *data, size_t size, const KilnShader *shader, const uint32_t *values) {
    KilnArchive archive;
    const KilnStatus status = kilnOpen(data, size, &archive);
    uint32_t axis;
    if (status != KILN_OK) return kilnRefuse(status);

    /* Before version 3 an archive did not say whose it is, so only its axes can be compared. The archive of a step
       adds the step's name to the owner, and takes the same keys. */
    if (archive.version == 3) {
        if (archive.ownerSize < shader->ownerSize) return kilnRefuse(KILN_MISMATCH);
        if (memcmp(archive.owner, shader->owner, shader->ownerSize) != 0) return kilnRefuse(KILN_MISMATCH);
    }
    if (archive.axisCount != shader->axisCount || archive.namesSize != shader->namesSize) return kilnRefuse(KILN_MISMATCH);
    if (memcmp(archive.names, shader->names, shader->namesSize) != 0) return kilnRefuse(KILN_MISMATCH);
    for (axis = 0; axis != shader->axisCount; ++axis)
        if (kilnValueCount(&archive, axis) != shader->valueCounts[axis]) return kilnRefuse(KILN_MISMATCH);
    return kilnGet(&archive, values);
}
