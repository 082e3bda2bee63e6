// Bad arguments, bad projects and compilers that die are statuses.
#include "support.h"

static bool last_error_has(const char *word) {
    return std::string(shaderkiln_last_error()).find(word) != std::string::npos;
}

static void check_opening(ShaderkilnOptions options) {
    Shaderkiln *kiln;
    CHECK(shaderkiln_open(nullptr, &kiln) == SHADERKILN_BAD_ARGUMENT && !kiln);
    CHECK(shaderkiln_open(&options, nullptr) == SHADERKILN_BAD_ARGUMENT);
    CHECK(shaderkiln_open_pack("kiln.toml", &kiln) == SHADERKILN_BAD_PROJECT);
    CHECK(shaderkiln_open_pack_bytes("KPAK", 4, &kiln) == SHADERKILN_BAD_PROJECT);
    CHECK(shaderkiln_open_pack_bytes(nullptr, 4, &kiln) == SHADERKILN_BAD_ARGUMENT);
    options.project = "nowhere";
    CHECK(shaderkiln_open(&options, &kiln) == SHADERKILN_BAD_PROJECT && last_error_has("nowhere"));
    options.project = nullptr;
    options.manifest = "[[shader]]\nfile = 'made.hlsl'\nprofil = 'ps_6_0'";
    CHECK(shaderkiln_open(&options, &kiln) == SHADERKILN_BAD_PROJECT && last_error_has("did you mean `profile`"));
    options.manifest = nullptr;
    options.compiler = "nowhere/dxc";
    CHECK(shaderkiln_open(&options, &kiln) == SHADERKILN_OK);
    CHECK(get(kiln, {"described", "dx", nullptr, 0, nullptr})->status == SHADERKILN_COMPILER_FAULT);
    shaderkiln_close(kiln);
    shaderkiln_close(nullptr);
    shaderkiln_release(nullptr);
}

static void check_requests(ShaderkilnOptions options) {
    Shaderkiln *kiln;
    options.manifest = "[[shader]]\nfile = 'made.hlsl'\nprofile = 'ps_6_0'";
    CHECK(shaderkiln_open(&options, &kiln) == SHADERKILN_OK);
    const ShaderkilnShader *none;
    const ShaderkilnMacro nameless = {nullptr, "1"};
    const ShaderkilnRequest bad[] = {
        {"\xff", nullptr, nullptr, 0, nullptr}, {"made", nullptr, nullptr, 1, nullptr}, {"made", nullptr, &nameless, 1, nullptr},
        {"made", nullptr, &nameless, size_t(-1), nullptr}};
    for (const ShaderkilnRequest &request : bad) CHECK(shaderkiln_get(kiln, &request, &none) == SHADERKILN_BAD_ARGUMENT && !none);
    CHECK(shaderkiln_get(kiln, nullptr, &none) == SHADERKILN_BAD_ARGUMENT);
    CHECK(shaderkiln_poll(nullptr, bad, 0, &none) == SHADERKILN_BAD_ARGUMENT);
    CHECK(shaderkiln_set_file(kiln, nullptr, "", 0) == SHADERKILN_BAD_ARGUMENT);
    CHECK(get(kiln, {"mad", nullptr, nullptr, 0, nullptr})->status == SHADERKILN_BAD_REQUEST && last_error_has("did you mean `made`"));

    const std::string source = "float4 main() : SV_Target {\n    return oops;\n}";
    CHECK(shaderkiln_set_file(kiln, "made.hlsl", source.data(), source.size()) == SHADERKILN_OK);
    const Shader failed = get(kiln, {nullptr, nullptr, nullptr, 0, nullptr});
    shaderkiln_close(kiln);
    CHECK(failed->status == SHADERKILN_FAILED && !failed->bytecode && !failed->reflection && failed->diagnostic_count == 1);
    const ShaderkilnDiagnostic &error = failed->diagnostics[0];
    CHECK(error.is_error && error.line == 2 && error.column == 12 && std::string(error.name) == "undeclared-name");
    CHECK(std::string(error.file).find("made.hlsl") != std::string::npos && std::string(error.text) == failed->message);
}

#ifdef __linux__
#include <sys/stat.h>

// This worker says that it is ready, but closes its input first. C programs do not ignore SIGPIPE.
static void check_dying_worker(ShaderkilnOptions options) {
    std::ofstream("dying") << "#!/bin/sh\nexec <&-\nprintf '\\377\\376kiln frame 1\\377\\n\\1\\0\\0\\0\\0\\0\\0\\0\\0'\nsleep 0.3\n";
    CHECK(chmod("dying", 0700) == 0);
    options.worker = "./dying";
    options.cache_folder = "cache of the dying";
    Shaderkiln *kiln;
    CHECK(shaderkiln_open(&options, &kiln) == SHADERKILN_OK);
    CHECK(get(kiln, {"described", "dx", nullptr, 0, nullptr})->status == SHADERKILN_COMPILER_FAULT && last_error_has("crashed"));
    shaderkiln_close(kiln);
}
#endif

void check_arguments(const ShaderkilnOptions &options) {
    check_opening(options);
    check_requests(options);
#ifdef __linux__
    check_dying_worker(options);
#endif
}
