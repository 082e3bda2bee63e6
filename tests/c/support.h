// What the tests of the C library share. They run in a project that tests/end_to_end/requests/c_library.rs has made.
#pragma once

#include <shaderkiln.h>

#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <memory>
#include <string>

#define CHECK(condition) \
    ((condition) ? (void)0 : (std::fprintf(stderr, "%s:%d: %s\n%s\n", __FILE__, __LINE__, #condition, shaderkiln_last_error()), std::_Exit(1)))

using Shader = std::unique_ptr<const ShaderkilnShader, decltype(&shaderkiln_release)>;

inline Shader get(Shaderkiln *kiln, const ShaderkilnRequest &request) {
    const ShaderkilnShader *shader;
    const ShaderkilnStatus status = shaderkiln_get(kiln, &request, &shader);
    CHECK(shader && shader->status == status);
    return {shader, shaderkiln_release};
}

inline std::string bytes_of(const ShaderkilnShader &shader) {
    return shader.bytecode ? std::string(static_cast<const char *>(shader.bytecode), shader.bytecode_size) : "";
}

inline std::string read_file(const std::string &path) {
    std::ifstream file(path, std::ios::binary);
    CHECK(file);
    return {std::istreambuf_iterator<char>(file), {}};
}

void check_arguments(const ShaderkilnOptions &options);
void check_reflection(Shaderkiln *direct3d, Shaderkiln *vulkan);
void check_threads(const ShaderkilnOptions &options, int version_count);
