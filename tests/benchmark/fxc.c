// A stand-in for `fxc.exe` over the real d3dcompiler_47.dll. It reads -T, -E, -D and -Fo, and takes its one other word for
// the input. Includes are found from the input's folder.

#include <d3dcompiler.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **words) {
    const char *profile = "", *entry = "", *output_name = "";
    WCHAR input[MAX_PATH] = {0};
    D3D_SHADER_MACRO *macros = calloc(count, sizeof *macros), *next_macro = macros;
    for (int at = 1; at < count; at++) {
        char *word = words[at];
        if (word[0] != '-') {
            MultiByteToWideChar(CP_ACP, 0, word, -1, input, MAX_PATH);
        } else if (word[1] == 'D' || word[1] == 'I') {
            char *value = word[2] ? word + 2 : words[++at], *equals = strchr(value, '=');
            if (equals) *equals = 0;
            if (word[1] == 'D') *next_macro++ = (D3D_SHADER_MACRO){value, equals ? equals + 1 : "1"};
        } else if (strcmp(word, "-T") == 0) {
            profile = words[++at];
        } else if (strcmp(word, "-E") == 0) {
            entry = words[++at];
        } else if (strcmp(word, "-Fo") == 0) {
            output_name = words[++at];
        }
    }
    ID3DBlob *bytecode = NULL, *messages = NULL;
    HRESULT status =
        D3DCompileFromFile(input, macros, D3D_COMPILE_STANDARD_FILE_INCLUDE, entry, profile, 0, 0, &bytecode, &messages);
    if (messages) fputs(messages->lpVtbl->GetBufferPointer(messages), stderr);
    FILE *output = SUCCEEDED(status) ? fopen(output_name, "wb") : NULL;
    if (!output) return 1;
    fwrite(bytecode->lpVtbl->GetBufferPointer(bytecode), bytecode->lpVtbl->GetBufferSize(bytecode), 1, output);
    return fclose(output) != 0;
}
