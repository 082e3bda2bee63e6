/* No binary of a pack unpacks to more. */
#define KILN_LARGEST_BINARY (64u << 20)

/* Unpacks one zstd frame, and returns how many bytes it wrote. Any other result counts as a failure. The parameters are
   those of ZSTD_decompress_usingDict. The dictionary may be empty. */
typedef size_t (*KilnDecompress)(void *context, void *to, size_t capacity, const void *from, size_t size,
                                 const void *dictionary, size_t dictionarySize);

/* One binary as the pack holds it. If `storedSize` equals `size`, it is not compressed and can be used where it is. */
typedef struct KilnPacked {
    KilnStatus status;
    const void *stored;
    size_t storedSize;
    size_t size;
    const void *dictionary;
    size_t dictionarySize;
} KilnPacked;

/* Where the dictionary starts, after the header and the two tables. 0 if this is no whole pack of version 1 or 2. */
static inline uint64_t kilnPackTablesEnd(const unsigned char *bytes, size_t size) {
    uint64_t end;
    if (!bytes || size < 56 || memcmp(bytes, "KPAK", 4) != 0) return 0;
    if (kilnRead32(bytes + 4) != 1 && kilnRead32(bytes + 4) != 2) return 0;
    end = 56 + 16 * kilnRead32(bytes + 8) + 16 * kilnRead32(bytes + 12);
    return end + kilnRead32(bytes + 16) <= size ? end : 0;
}

/* A shader's index, by the shader's name. Look a permutation up in it as in an archive, with kilnFind or the shader's
   own header, and give the result to kilnPackLocate. A name that the pack lacks gives KILN_BAD_KEY. */
static inline KilnBinary kilnPackShader(const void *pack, size_t size, const char *name) {
    const unsigned char *bytes = (const unsigned char *)pack;
    const size_t wantedSize = strlen(name);
    uint64_t low = 0, high;
    if (!kilnPackTablesEnd(bytes, size)) {
        const int isNewer = bytes && size >= 8 && memcmp(bytes, "KPAK", 4) == 0 && kilnRead32(bytes + 4) > 2;
        return kilnRefuse(isNewer ? KILN_MISMATCH : KILN_DAMAGED);
    }
    for (high = kilnRead32(bytes + 8); low < high;) {
        const uint64_t middle = low + (high - low) / 2, start = kilnRead64(bytes + 56 + 16 * middle);
        const size_t nameSize = (size_t)kilnRead32(bytes + 56 + 16 * middle + 8);
        const size_t indexSize = (size_t)kilnRead32(bytes + 56 + 16 * middle + 12);
        int order;
        if (start > size || (uint64_t)nameSize + indexSize > size - start) return kilnRefuse(KILN_DAMAGED);
        order = memcmp(bytes + start, name, nameSize < wantedSize ? nameSize : wantedSize);
        if (order == 0 && nameSize == wantedSize) {
            KilnBinary index = {KILN_OK, bytes + start + nameSize, indexSize};
            return index;
        }
        if (order < 0 || (order == 0 && nameSize < wantedSize)) low = middle + 1;
        else high = middle;
    }
    return kilnRefuse(KILN_BAD_KEY);
}

/* `found` is the result of a lookup in an index that kilnPackShader gave for these very bytes. What was found anywhere
   else gives KILN_MISMATCH, and a lookup's refusal is passed on. */
static inline KilnPacked kilnPackLocate(const void *pack, size_t size, KilnBinary found) {
    const unsigned char *bytes = (const unsigned char *)pack, *entry;
    const uint64_t tablesEnd = kilnPackTablesEnd(bytes, size);
    const uintptr_t foundAt = (uintptr_t)found.data - (uintptr_t)pack;
    KilnPacked packed = {KILN_DAMAGED, NULL, 0, 0, NULL, 0};
    uint64_t number, start;
    if (found.status != KILN_IN_PACK) {
        packed.status = found.status == KILN_OK ? KILN_MISMATCH : found.status;
        return packed;
    }
    if (!tablesEnd) return packed;
    if (foundAt > size - 4) {
        packed.status = KILN_MISMATCH;
        return packed;
    }
    number = kilnRead32(bytes + foundAt);
    if (number >= kilnRead32(bytes + 12)) return packed;
    entry = bytes + 56 + 16 * kilnRead32(bytes + 8) + 16 * number;
    start = kilnRead64(entry);
    if (start > size || kilnRead32(entry + 8) > size - start || kilnRead32(entry + 12) > KILN_LARGEST_BINARY) return packed;
    packed.status = KILN_OK;
    packed.stored = bytes + start;
    packed.storedSize = (size_t)kilnRead32(entry + 8);
    packed.size = (size_t)kilnRead32(entry + 12);
    packed.dictionary = bytes + tablesEnd;
    packed.dictionarySize = (size_t)kilnRead32(bytes + 16);
    return packed;
}

/* Writes `packed.size` bytes to `to`, and never more. `decompress` may be null for a pack without compression. */
static inline KilnStatus kilnPackUnpack(KilnPacked packed, void *to, KilnDecompress decompress, void *context) {
    size_t written;
    if (packed.status != KILN_OK) return packed.status;
    if (packed.storedSize == packed.size) {
        memcpy(to, packed.stored, packed.size);
        return KILN_OK;
    }
    if (!decompress) return KILN_MISMATCH;
    written = decompress(context, to, packed.size, packed.stored, packed.storedSize, packed.dictionary, packed.dictionarySize);
    return written == packed.size ? KILN_OK : KILN_DAMAGED;
}
