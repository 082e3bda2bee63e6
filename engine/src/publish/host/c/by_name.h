/* kilnFind keeps a number for each axis on the stack. */
#ifndef KILN_MOST_AXES
#define KILN_MOST_AXES 512
#endif

/* A null value leaves the macro undefined. */
typedef struct KilnDefine {
    const char *name;
    const char *value;
} KilnDefine;

/* Finds a permutation by its macros, in any archive. An axis may be left out if it can be undefined, or if it changes
   nothing. One that is a choice among keywords takes its own name with a keyword, or a keyword with "1". A name or a
   value that the archive lacks gives KILN_BAD_KEY. */
static inline KilnBinary kilnFind(const void *data, size_t size, const KilnDefine *defines, size_t defineCount) {
    KilnArchive archive;
    const KilnStatus status = kilnOpen(data, size, &archive);
    uint32_t values[KILN_MOST_AXES];
    uint64_t axis, value;
    const char *text, *end;
    size_t index, used = 0;
    if (status != KILN_OK) return kilnRefuse(status);
    if (archive.axisCount > KILN_MOST_AXES) return kilnRefuse(KILN_MISMATCH);
    if (archive.namesSize != 0 && archive.names[archive.namesSize - 1] != 0) return kilnRefuse(KILN_DAMAGED);

    text = (const char *)archive.names;
    end = text + archive.namesSize;
    values[0] = 0; /* Some compilers warn that an archive without axes leaves the array unset. */
    for (axis = 0; axis != archive.axisCount; ++axis) {
        const uint64_t valueCount = kilnValueCount(&archive, axis);
        const int changesNothing = valueCount == 1 || (axis < archive.crossedCount && kilnStride(&archive, axis) == 0);
        const char *wanted = NULL;
        if (text == end) return kilnRefuse(KILN_DAMAGED);
        values[axis] = changesNothing ? 0 : 0xFFFFFFFFu;
        for (index = 0; index != defineCount; ++index) {
            if (strcmp(defines[index].name, text) != 0) continue;
            wanted = defines[index].value;
            values[axis] = 0xFFFFFFFFu;
            ++used;
        }
        text += strlen(text) + 1;
        for (value = 0; value != valueCount; ++value) {
            if (text == end) return kilnRefuse(KILN_DAMAGED);
            for (index = 0; text[0] == '+' && index != defineCount; ++index) {
                if (strcmp(defines[index].name, text + 1) != 0) continue;
                ++used;
                if (!defines[index].value) continue;
                if (strcmp(defines[index].value, "1") != 0) return kilnRefuse(KILN_BAD_KEY);
                if (wanted && strcmp(wanted, text + 1) != 0) return kilnRefuse(KILN_BAD_KEY);
                wanted = text + 1;
            }
            if (wanted ? text[0] != 0 && strcmp(text + 1, wanted) == 0 : text[0] == 0) values[axis] = (uint32_t)value;
            text += strlen(text) + 1;
        }
    }
    if (used != defineCount) return kilnRefuse(KILN_BAD_KEY);
    return kilnGet(&archive, values);
}

/* Which of the `binaries` in the archive's JSON describes a binary that was found in this archive. -1 if none does. */
static inline int64_t kilnReflectionIndex(const void *data, KilnBinary binary) {
    const size_t wanted = (size_t)((uintptr_t)binary.data - (uintptr_t)data);
    KilnArchive archive;
    uint64_t low = 0, high;
    if (binary.status != KILN_OK && binary.status != KILN_IN_PACK) return -1;

    /* The archive's size is not given, but its tables end before any of its binaries. */
    if (kilnOpen(data, wanted, &archive) != KILN_OK) return -1;
    for (high = archive.binaryCount; low < high;) {
        const uint64_t middle = low + (high - low) / 2, start = kilnRead64(archive.binaries + 16 * middle);
        if (start == wanted) return (int64_t)middle;
        if (start < wanted) low = middle + 1;
        else high = middle;
    }
    return -1;
}

/* Whether `kiln build --keep-stale` kept this binary from an earlier source. */
static inline int kilnIsStale(const void *data, size_t size, KilnBinary binary) {
    KilnArchive archive;
    const unsigned char *last;
    int64_t index;
    if (kilnOpen(data, size, &archive) != KILN_OK) return 0;
    index = kilnReflectionIndex(data, binary);
    if (index < 0) return 0;
    last = archive.binaries + 16 * (archive.binaryCount - 1);
    if (kilnRead64(last) + kilnRead64(last + 8) + 8 != size || memcmp(archive.bytes + size - 8, "STAL", 4) != 0) return 0;
    return (uint64_t)index + kilnRead32(archive.bytes + size - 4) >= archive.binaryCount;
}
