# What PowerShell for Linux lacks of Windows, answered from the Wine prefix.

$null = New-PSDrive -Name C -PSProvider FileSystem -Root "$env:WINEPREFIX/drive_c" -Scope Global

class PlayedIdentity {
    static [PlayedIdentity] GetCurrent() { return [PlayedIdentity]::new() }
}
class PlayedPrincipal {
    PlayedPrincipal([PlayedIdentity]$identity) {}
    [bool] IsInRole([Security.Principal.WindowsBuiltInRole]$role) {
        return $role -eq 'Administrator' -and -not (Test-Path C:/plain-user)
    }
}
$accelerators = [psobject].Assembly.GetType('System.Management.Automation.TypeAccelerators')
$accelerators::Add('Security.Principal.WindowsIdentity', [PlayedIdentity])
$accelerators::Add('Security.Principal.WindowsPrincipal', [PlayedPrincipal])

function Get-Service {
    [CmdletBinding()]
    param([string]$Name = '*')
    $keys = sh -c 'wine reg query HKLM\\SYSTEM\\CurrentControlSet\\Services </dev/null'
    $names = $keys.Trim() -replace '.*\\'
    $names | Where-Object { $_ -like $Name } | ForEach-Object { [pscustomobject]@{Name = $_} }
}

function Get-Process {
    $lines = sh -c 'wine wmic process get name </dev/null | tr -d "\000"'
    $lines -match '\.exe' -replace '\.exe.*' | ForEach-Object { [pscustomobject]@{Name = $_} }
}

function Get-NetFirewallRule {
    $rules = sh -c 'wine reg query HKLM\\SYSTEM\\CurrentControlSet\\Services\\SharedAccess\\Parameters\\FirewallPolicy\\FirewallRules </dev/null'
    foreach ($rule in $rules) {
        if ($rule -match '^\s+(\S+)\s+REG_SZ.*\|Name=([^|]*)') { [pscustomobject]@{Name = $Matches[1]; DisplayName = $Matches[2]} }
    }
}

# vmcompute.c only notes a deletion, and the next start of RKE2 writes the network again.
function Get-HnsNetwork {
    if (-not (Test-Path C:/hns/networks.json)) { return }
    $deleted = @()
    if ((Test-Path C:/hns/deleted) -and (Get-Item C:/hns/deleted).LastWriteTime -gt (Get-Item C:/hns/networks.json).LastWriteTime) {
        $deleted = Get-Content C:/hns/deleted
    }
    Get-Content -Raw C:/hns/networks.json | ConvertFrom-Json | Write-Output | Where-Object { "/networks/$($_.ID)" -notin $deleted }
}

function Get-CimInstance([ValidateSet('Win32_OperatingSystem')][string]$ClassName) {
    [pscustomobject]@{LastBootUpTime = (Get-Item C:/booted).LastWriteTime}
}
