/* A stand-in for the Host Network Service. GET /KIND/ answers with C:\hns\KIND.json, or with an
 * empty list; DELETE is noted in C:\hns\deleted. So is each layer that the Host Compute Service
 * is asked to destroy while it is still there.
 */
#include <windows.h>
#include <objbase.h>
#include <stdio.h>

__declspec(dllexport) HRESULT WINAPI HNSCall(const wchar_t *method, const wchar_t *path,
                                             const wchar_t *request, wchar_t **response)
{
    char output[4096] = "[]", answer[4200], name[256];
    FILE *file;

    if (!wcscmp(method, L"GET")) {
        snprintf(name, sizeof name, "C:\\hns%ls", path);
        strcpy(name + strlen(name) - 1, ".json");
        if ((file = fopen(name, "rb"))) {
            output[fread(output, 1, sizeof output - 1, file)] = 0;
            fclose(file);
        }
    } else if (!wcscmp(method, L"DELETE") && (file = fopen("C:\\hns\\deleted", "ab"))) {
        fprintf(file, "%ls\n", path);
        fclose(file);
    } else {
        return E_INVALIDARG;
    }
    snprintf(answer, sizeof answer, "{\"Success\": true, \"Output\": %s}", output);
    *response = CoTaskMemAlloc(sizeof answer * sizeof(wchar_t));
    MultiByteToWideChar(CP_UTF8, 0, answer, -1, *response, sizeof answer);
    return S_OK;
}

struct driver {
    UINT_PTR flavour;
    const wchar_t *home;
};

__declspec(dllexport) HRESULT WINAPI DestroyLayer(const struct driver *driver, const wchar_t *path)
{
    FILE *file;

    if (driver->flavour != 1 || *driver->home || GetFileAttributesW(path) == INVALID_FILE_ATTRIBUTES ||
        !(file = fopen("C:\\hns\\deleted", "ab")))
        return E_INVALIDARG;
    fprintf(file, "layer %ls\n", wcsrchr(path, L'\\') + 1);
    fclose(file);
    return S_OK;
}
