// Several threads ask while a file is edited. Each answer must be what a cold build gives for some version that the
// file had during the call. A version counts from the start of its save, until an answer of the next one has been given.
#include <atomic>
#include <chrono>
#include <filesystem>
#include <thread>
#include <vector>

#include "support.h"

namespace {

constexpr int EDITS = 40, PERMUTATIONS = 6;

struct Permutation {
    explicit Permutation(int number) : a(std::to_string(number % 2)), b(std::to_string(number / 2)) {}
    Permutation(const Permutation &) = delete;

    std::string a, b;
    ShaderkilnMacro macros[3] = {{"A", a.c_str()}, {"B", b.c_str()}, {"UNREAD", nullptr}};
    ShaderkilnRequest request = {"edited", nullptr, macros, 3, nullptr};
};

struct Trial {
    Shaderkiln *kiln;
    // By version and permutation. A broken one has no bytes.
    std::vector<std::vector<std::string>> expected;
    // The numbers of the last edit that has begun, and of the last that must show.
    std::atomic<int> begun{0}, visible{0};
    std::atomic<bool> is_over{false};

    bool is_of_edit(const ShaderkilnShader &shader, int permutation, int edit) const {
        const std::string &bytes = expected[edit % expected.size()][permutation];
        return bytes_of(shader) == bytes && shader.status == (bytes.empty() ? SHADERKILN_FAILED : SHADERKILN_OK);
    }

    // Some threads wait, some poll, and the last also cancels.
    void ask(int thread) {
        for (int turn = thread; !is_over; ++turn) {
            const int number = turn % PERMUTATIONS, first = visible;
            const Permutation permutation(number);
            const ShaderkilnShader *answer;
            const ShaderkilnStatus status = thread % 2 ? shaderkiln_poll(kiln, &permutation.request, turn % 3, &answer)
                                                       : shaderkiln_get(kiln, &permutation.request, &answer);
            const Shader shader(answer, shaderkiln_release);
            if (thread == 3 && number == 1) CHECK(shaderkiln_cancel(kiln, &permutation.request) == SHADERKILN_OK);
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
            if (status == SHADERKILN_PENDING || (status == SHADERKILN_CANCELLED && number == 1)) continue;
            int edit = begun;
            while (edit >= first && !is_of_edit(*shader, number, edit)) --edit;
            CHECK(edit >= first);
        }
    }

    void edit(int number) {
        const std::string text = read_file("expected/" + std::to_string(number % expected.size()) + ".hlsli");
        const int way = number % 4;
        begun = number;
        if (way == 0) {
            CHECK(shaderkiln_set_file(kiln, "value.hlsli", text.data(), text.size()) == SHADERKILN_OK);
        } else {
            std::ofstream(way == 2 ? "value.tmp" : "value.hlsli", std::ios::binary) << text;
            if (way == 2) std::filesystem::rename("value.tmp", "value.hlsli");
        }
        if (way == 1) {
            CHECK(shaderkiln_refresh(kiln) == SHADERKILN_OK);
            CHECK(shaderkiln_set_file(kiln, "value.hlsli", nullptr, 0) == SHADERKILN_OK);
        }
        // The other two ways tell the library nothing, so it must notice by itself.
        const Permutation last(PERMUTATIONS - 1);
        const bool has_new_bytes = expected[number % expected.size()] != expected[(number - 1) % expected.size()];
        if (way < 2) visible = number;
        for (int tries = 0; !is_of_edit(*get(kiln, last.request), PERMUTATIONS - 1, number); ++tries) {
            CHECK(way >= 2 && tries < 60000);
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
        visible = number;
        if (has_new_bytes) check_replaced(number);
    }

    void check_replaced(int edit) {
        const ShaderkilnShader *answer;
        bool has_last = false;
        while (shaderkiln_next_replaced(kiln, &answer) == SHADERKILN_OK) {
            const Shader shader(answer, shaderkiln_release);
            const ShaderkilnMacro *macros = shader->request->macros;
            const int number = std::atoi(macros[0].value) + 2 * std::atoi(macros[1].value);
            CHECK(std::string(shader->request->shader) == "edited" && is_of_edit(*shader, number, edit));
            has_last |= number == PERMUTATIONS - 1;
        }
        CHECK(has_last);
    }
};

} // namespace

void check_threads(const ShaderkilnOptions &options, int version_count) {
    Trial trial;
    for (int version = 0; version < version_count; ++version) {
        trial.expected.emplace_back();
        for (int number = 0; number < PERMUTATIONS; ++number) {
            const Permutation it(number);
            trial.expected.back().push_back(read_file("expected/" + std::to_string(version) + "-" + it.a + "-" + it.b + ".bin"));
        }
    }
    CHECK(shaderkiln_open(&options, &trial.kiln) == SHADERKILN_OK);
    CHECK(trial.is_of_edit(*get(trial.kiln, Permutation(PERMUTATIONS - 1).request), PERMUTATIONS - 1, 0));
    std::vector<std::thread> threads;
    for (int thread = 0; thread < 4; ++thread) threads.emplace_back(&Trial::ask, &trial, thread);
    for (int edit = 1; edit <= EDITS; ++edit) trial.edit(edit);
    trial.is_over = true;
    for (std::thread &thread : threads) thread.join();
    shaderkiln_close(trial.kiln);
}
