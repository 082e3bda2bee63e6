// A tiny libdxcompiler whose "bytecode" is the source, unless the source asks for trouble.
// With OLD_LAYOUT, IUnknown has the virtual destructor of older Linux builds.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <unistd.h>

const int32_t FAILURE = int32_t(0x80004005);

struct Unknown {
    virtual int32_t QueryInterface(const void *, void **) { return FAILURE; }
    virtual uint32_t AddRef() { abort(); }
    virtual uint32_t Release() {
        if (destroyed) abort();
        return 0;
    }
#ifdef OLD_LAYOUT
    virtual ~Unknown() { destroyed = true; }
#endif
    volatile bool destroyed = false;
};

struct VersionInfo : Unknown {
    virtual int32_t GetVersion(uint32_t *major, uint32_t *minor) { return *major = 1, *minor = 0; }
};

struct Blob : Unknown {
    std::string bytes;
    explicit Blob(std::string bytes) : bytes(bytes) {}
    virtual const void *GetBufferPointer() { return bytes.data(); }
    virtual size_t GetBufferSize() { return bytes.size(); }
};

struct Library : Unknown {
    virtual void Unused0() { abort(); }
    virtual void Unused1() { abort(); }
    virtual void Unused2() { abort(); }
    virtual void Unused3() { abort(); }
    virtual int32_t CreateBlobWithEncodingOnHeapCopy(const char *text, uint32_t size, uint32_t, Blob **out) {
        return *out = new Blob(std::string(text, size)), 0;
    }
};

struct Result : Unknown {
    std::string source;
    explicit Result(std::string source) : source(source) {}
    virtual int32_t GetStatus(int32_t *out) { return *out = source == "refuse" || source == "mute" ? FAILURE : 0, 0; }
    virtual int32_t GetResult(Blob **out) { return *out = source == "empty" ? nullptr : new Blob(source), 0; }
    virtual int32_t GetErrorBuffer(Blob **out) { return *out = new Blob(source == "refuse" ? "error: no" : ""), 0; }
};

struct Compiler : Unknown {
    virtual int32_t Compile(Blob *source, void *, void *, void *, void *, uint32_t, void *, uint32_t, void *,
                            Result **out) {
        printf("noise on stdout");
        fflush(stdout);
        fprintf(stderr, "noise on stderr\n");
        if (source->bytes == "crash") _exit(9);
        while (source->bytes == "hang") pause();
        return *out = new Result(source->bytes == "pid" ? std::to_string(getpid()) : source->bytes), 0;
    }
};

// The first word of an interface's GUID tells these apart.
extern "C" int32_t DxcCreateInstance(const void *, const uint32_t *interface, Unknown **out) {
    switch (*interface) {
    case 0xb04f5b50: return *out = new VersionInfo, 0;
    case 0xe5204dc7: return *out = new Library, 0;
    case 0xa005a9d9: return *out = new Compiler, 0;
    default: return FAILURE;
    }
}
