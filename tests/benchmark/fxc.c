// A stand-in for `fxc.exe` over the real d3dcompiler_47.dll. It reads -T, -E and -Fo, and the input, which comes last.

#include <d3dcompiler.h>
#include <stdio.h>
#include <string.h>

static const char *value_of(const char *flag, int count, char **words) {
    for (int at = 1; at + 1 < count; at++) {
        if (strcmp(words[at], flag) == 0) return words[at + 1];
    }
    return "";
}

int main(int count, char **words) {
    WCHAR input[MAX_PATH];
    MultiByteToWideChar(CP_ACP, 0, words[count - 1], -1, input, MAX_PATH);
    ID3DBlob *bytecode = NULL, *messages = NULL;
    HRESULT status = D3DCompileFromFile(input, NULL, NULL, value_of("-E", count, words), value_of("-T", count, words), 0,
                                        0, &bytecode, &messages);
    if (messages) fputs(messages->lpVtbl->GetBufferPointer(messages), stderr);
    FILE *output = SUCCEEDED(status) ? fopen(value_of("-Fo", count, words), "wb") : NULL;
    if (!output) return 1;
    fwrite(bytecode->lpVtbl->GetBufferPointer(bytecode), bytecode->lpVtbl->GetBufferSize(bytecode), 1, output);
    return fclose(output) != 0;
}
