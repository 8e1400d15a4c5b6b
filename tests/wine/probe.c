/* Looks at a run of the installer from the Windows side.
 *   probe listen COMMAND       runs it, and prints each change of settings that is broadcast
 *   probe unelevated COMMAND   runs it with Administrators disabled in its token, as UAC does
 * It exits with the command's code.
 */
#include <windows.h>
#include <stdio.h>

static LRESULT CALLBACK on_message(HWND window, UINT message, WPARAM w, LPARAM l)
{
    if (message == WM_SETTINGCHANGE && l)
        fwprintf(stderr, L"broadcast: %ls\n", (const wchar_t *)l);
    return DefWindowProcW(window, message, w, l);
}

static HANDLE own_token(BOOL unelevated)
{
    BYTE sid[SECURITY_MAX_SID_SIZE];
    DWORD size = sizeof sid;
    SID_AND_ATTRIBUTES administrators = {sid, 0};
    HANDLE token, restricted;

    if (!OpenProcessToken(GetCurrentProcess(), TOKEN_ALL_ACCESS, &token) ||
        !CreateWellKnownSid(WinBuiltinAdministratorsSid, NULL, sid, &size) ||
        !CreateRestrictedToken(token, 0, 1, &administrators, 0, NULL, 0, NULL, &restricted))
        exit(100);
    return unelevated ? restricted : token;
}

int wmain(int count, wchar_t **arguments)
{
    WNDCLASSW kind = {.lpfnWndProc = on_message, .lpszClassName = L"probe"};
    STARTUPINFOW startup = {sizeof startup};
    PROCESS_INFORMATION child;
    MSG message;
    DWORD code;

    if (count != 3 || !RegisterClassW(&kind) ||
        !CreateWindowW(L"probe", L"", WS_OVERLAPPEDWINDOW, 0, 0, 1, 1, NULL, NULL, NULL, NULL))
        return 101;
    if (!CreateProcessAsUserW(own_token(!wcscmp(arguments[1], L"unelevated")), NULL, arguments[2],
                              NULL, NULL, TRUE, 0, NULL, NULL, &startup, &child))
        return 102;
    while (MsgWaitForMultipleObjects(1, &child.hProcess, FALSE, INFINITE, QS_ALLINPUT) != WAIT_OBJECT_0)
        while (PeekMessageW(&message, NULL, 0, 0, PM_REMOVE))
            DispatchMessageW(&message);
    GetExitCodeProcess(child.hProcess, &code);
    return (int)code;
}
