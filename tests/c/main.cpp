// usage: test KILN_PROGRAM VERSION_COUNT
#include "support.h"

int main(int count, char **arguments) {
    CHECK(count == 3 && std::string(shaderkiln_version()) == SHADERKILN_VERSION);
    ShaderkilnOptions options = {};
    options.worker = arguments[1];
    options.threads = 3;

    Shaderkiln *project, *direct3d, *vulkan;
    const std::string pack = read_file("build/vk/shaders.kilnpack");
    CHECK(shaderkiln_open(&options, &project) == SHADERKILN_OK);
    CHECK(shaderkiln_open_pack("build/dx/shaders.kilnpack", &direct3d) == SHADERKILN_OK);
    CHECK(shaderkiln_open_pack_bytes(pack.data(), pack.size(), &vulkan) == SHADERKILN_OK);
    check_reflection(project, project);
    check_reflection(direct3d, vulkan);
    CHECK(get(direct3d, {"described", "vk", nullptr, 0, nullptr})->status == SHADERKILN_BAD_REQUEST);

    Shaderkiln *texts;
    const ShaderkilnRequest step = {"described", "vk", nullptr, 0, "txt"};
    CHECK(shaderkiln_open_pack("build/vk/shaders.txt.kilnpack", &texts) == SHADERKILN_OK);
    CHECK(bytes_of(*get(project, step)).find("format: spirv") == 0 && bytes_of(*get(texts, step)) == bytes_of(*get(project, step)));
    CHECK(get(vulkan, step)->status == SHADERKILN_BAD_REQUEST);
    for (Shaderkiln *kiln : {project, direct3d, vulkan, texts}) shaderkiln_close(kiln);

    check_arguments(options);
    check_threads(options, std::atoi(arguments[2]));
    std::puts("all checks hold");
}
