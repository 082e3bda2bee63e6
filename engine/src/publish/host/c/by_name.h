#ifndef KILN_BY_NAME_VERSION_1
#define KILN_BY_NAME_VERSION_1

#include <string.h>

/* With KILN_STRICT_KEYS, no small number is among a key's values, so `.axis_LIGHTS = 1` gives KILN_BAD_KEY. */
#ifdef KILN_STRICT_KEYS
#define KILN_FIRST_VALUE 0x4B000000
#else
#define KILN_FIRST_VALUE 0
#endif

/* kilnFind keeps two numbers for each axis on the stack. */
#ifndef KILN_MOST_AXES
#define KILN_MOST_AXES 512
#endif

/* A field that was left at 0 stands for the first value, if that is "undefined" or 0. */
static inline uint32_t kilnValueIndex(uint32_t field, int startsAtZero) {
    return field == 0 && startsAtZero ? 0 : field - KILN_FIRST_VALUE;
}

/* A null value leaves the macro undefined. */
typedef struct KilnDefine {
    const char *name;
    const char *value;
} KilnDefine;

/* Finds a permutation by its macros, in any archive. An axis may be left out if it can be undefined, or if it changes
   nothing. A name or a value that the archive lacks gives KILN_BAD_KEY. */
static inline KilnBinary kilnFind(const void *archive, size_t size, const KilnDefine *defines, size_t defineCount) {
    const unsigned char *bytes = (const unsigned char *)archive, *names;
    uint32_t valueCounts[KILN_MOST_AXES], values[KILN_MOST_AXES];
    uint64_t axisCount, crossed, slotsAt, namesSize, axis, value;
    const char *text, *end;
    size_t index, used = 0;
    if (!bytes || size < 56 || kilnRead32(bytes) != 0x4E4C494Bu) return kilnRefuse(KILN_DAMAGED);
    crossed = axisCount = kilnRead32(bytes + 8);
    if (kilnRead32(bytes + 4) > 2 || axisCount > KILN_MOST_AXES) return kilnRefuse(KILN_MISMATCH);
    slotsAt = 56 + 8 * axisCount + 16 * kilnRead32(bytes + 16);
    namesSize = kilnRead32(bytes + 20);
    if (kilnRead32(bytes + 12) == 0 || slotsAt + 4 * kilnRead32(bytes + 12) + namesSize > size)
        return kilnRefuse(KILN_DAMAGED);
    names = bytes + slotsAt + 4 * kilnRead32(bytes + 12);
    if (namesSize != 0 && names[namesSize - 1] != 0) return kilnRefuse(KILN_DAMAGED);
    if (kilnRead32(bytes + 4) == 2) crossed -= kilnRead32(bytes + slotsAt);

    text = (const char *)names;
    end = text + namesSize;
    for (axis = 0; axis != axisCount; ++axis) {
        const unsigned char *fields = bytes + 56 + 8 * axis;
        const char *wanted = NULL;
        const int changesNothing = kilnRead32(fields) == 1 || (axis < crossed && kilnRead32(fields + 4) == 0);
        if (text == end) return kilnRefuse(KILN_DAMAGED);
        values[axis] = changesNothing ? 0 : 0xFFFFFFFFu;
        for (index = 0; index != defineCount; ++index) {
            if (strcmp(defines[index].name, text) != 0) continue;
            wanted = defines[index].value;
            values[axis] = 0xFFFFFFFFu;
            ++used;
        }
        valueCounts[axis] = (uint32_t)kilnRead32(fields);
        text += strlen(text) + 1;
        for (value = 0; value != valueCounts[axis]; ++value) {
            if (text == end) return kilnRefuse(KILN_DAMAGED);
            if (wanted ? text[0] == '=' && strcmp(text + 1, wanted) == 0 : text[0] == 0) values[axis] = (uint32_t)value;
            text += strlen(text) + 1;
        }
    }
    if (used != defineCount) return kilnRefuse(KILN_BAD_KEY);
    return kilnLookUp2(archive, size, (uint32_t)axisCount, valueCounts, values, names, (uint32_t)namesSize);
}

/* Which of the `binaries` in the archive's JSON describes a binary that was found in this archive. -1 if none does. */
static inline int64_t kilnReflectionIndex(const void *archive, KilnBinary binary) {
    const unsigned char *bytes = (const unsigned char *)archive, *table;
    uint64_t low = 0, high, wanted;
    if (binary.status != KILN_OK) return -1;
    table = bytes + 56 + 8 * kilnRead32(bytes + 8);
    wanted = (uint64_t)((const unsigned char *)binary.data - bytes);
    for (high = kilnRead32(bytes + 16); low < high;) {
        const uint64_t middle = low + (high - low) / 2, start = kilnRead64(table + 16 * middle);
        if (start == wanted) return (int64_t)middle;
        if (start < wanted) low = middle + 1;
        else high = middle;
    }
    return -1;
}

/* Whether `kiln build --keep-stale` kept this binary from an earlier source. */
static inline int kilnIsStale(const void *archive, size_t size, KilnBinary binary) {
    const unsigned char *bytes = (const unsigned char *)archive, *last;
    const int64_t index = kilnReflectionIndex(archive, binary);
    if (index < 0) return 0;
    last = bytes + 56 + 8 * kilnRead32(bytes + 8) + 16 * (kilnRead32(bytes + 16) - 1);
    if (kilnRead64(last) + kilnRead64(last + 8) + 8 != size || memcmp(bytes + size - 8, "STAL", 4) != 0) return 0;
    return (uint64_t)index + kilnRead32(bytes + size - 4) >= kilnRead32(bytes + 16);
}

#endif
