// Runs a compute shader once a frame, and prints its results when they change. Edit the shader while this runs.
//
//     on_demand shaders [USED_FILE]            compiles from the sources, and records what it asks for
//     on_demand shaders/build/shaders.kilnpack reads what `kiln build shaders --used USED_FILE` has built
//
// It ends when its input does: press Ctrl-D, or Ctrl-Z on Windows.
#include <shaderkiln.h>

#include <chrono>
#include <cstdio>
#include <filesystem>
#include <future>

#include "gpu.h"

static ShaderkilnStatus open_shaders(const char *path, const char *used_file, Shaderkiln **kiln) {
    if (std::filesystem::path(path).extension() == ".kilnpack") return shaderkiln_open_pack(path, kiln);
    ShaderkilnOptions options = {};
    options.project = path;
    options.used_file = used_file;
    return shaderkiln_open(&options, kiln);
}

// After a broken edit, the pipeline that is there stays.
static void take(const ShaderkilnShader *shader, Gpu &gpu) {
    if (*shader->message) std::printf("%s\n", shader->message);
    if (shader->status == SHADERKILN_OK) gpu.set_shader(*shader);
    else std::printf("keeping the last good shader\n");
    shaderkiln_release(shader);
}

int main(int count, char **arguments) {
    shaderkiln_serve_worker();

    Shaderkiln *kiln;
    const ShaderkilnShader *shader = nullptr;
    // The shader does not read the last macro, so that one is ignored.
    const ShaderkilnMacro macros[] = {{"SQUARE", "1"}, {"NEGATE", "0"}, {"EDITOR", "1"}};
    const ShaderkilnRequest request = {"series", nullptr, macros, 3, nullptr};
    if (open_shaders(count > 1 ? arguments[1] : "shaders", count > 2 ? arguments[2] : nullptr, &kiln) != SHADERKILN_OK ||
        shaderkiln_get(kiln, &request, &shader) != SHADERKILN_OK) {
        std::fprintf(stderr, "%s\n", shaderkiln_last_error());
        shaderkiln_release(shader);
        shaderkiln_close(kiln);
        return 1;
    }
    Gpu gpu;
    take(shader, gpu);

    const auto input_ends = std::async(std::launch::async, [] { while (std::getchar() != EOF) {} });
    Gpu::Results shown = {};
    do {
        while (shaderkiln_next_replaced(kiln, &shader) == SHADERKILN_OK) take(shader, gpu);
        const Gpu::Results results = gpu.run();
        if (results != shown) std::printf("results: %d %d %d %d\n", results[0], results[1], results[2], results[3]);
        std::fflush(stdout);
        shown = results;
    } while (input_ends.wait_for(std::chrono::milliseconds(16)) == std::future_status::timeout);
    shaderkiln_close(kiln);
}
