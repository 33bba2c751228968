# Usage: ACTION DIRECTORY [NAME...], or: log-part DIRECTORY NAME current|older OFFSET BYTES

. $PSScriptRoot/../../powershell/basics.ps1
. $PSScriptRoot/unit.ps1
. $PSScriptRoot/tasks.ps1
. $PSScriptRoot/watchdog.ps1

$Action, $Directory, $Names = $args
$Directory = ConvertTo-NativePath $Directory
# The loop gives the agent 10 s.
$StopMs = 15000
$StartMs = 120000
$MostLogBytes = 2MB

function Get-UnitFile([string] $Name, [string] $Extension) { [IO.Path]::Combine($Directory, "$Name.$Extension") }

function Test-LoopAlive([string] $Name) {
  $path = Get-UnitFile $Name 'lock'
  if (-not [IO.File]::Exists($path)) { return $false }
  try { (Open-Shared $path).Dispose() } catch { return [IO.File]::Exists($path) }
  $false
}

function Read-Record([string] $Name) {
  try { $record = Read-Data (Get-UnitFile $Name 'record') } catch { return }
  if ($record.ContainsKey('timestamp')) { $record }
}

# A loop that has just been started again holds the lock before it has replaced the dead one's record.
function Test-RecordCurrent($Record) {
  try { [Diagnostics.Process]::GetProcessById([int] $Record.loop[0]).Dispose() } catch { return $false }
  $true
}

function Show-State($Folder, [string] $Name) {
  "Id=$Name"
  if (Test-TaskIntact (Find-Task $Folder $Name) (Get-UnitFile $Name 'xml')) { 'Enabled=yes' }
  $isAlive = Test-LoopAlive $Name
  if ($isAlive) { 'Supervised=yes' }
  $record = Read-Record $Name
  if ($record) {
    "Phase=$($record.phase[0])"
    "Retries=$($record.retries[0])"
    try { "MaxRetries=$((Read-Data (Get-UnitFile $Name 'conf')).max_retries[0])" } catch { }
  }
  if ($record -and $isAlive -and $record.phase[0] -eq 'running' -and (Test-RecordCurrent $record)) {
    $ticks = [Diagnostics.Stopwatch]::GetTimestamp() - [long] $record.timestamp[0]
    $uptimeMs = [long] ($ticks / [Diagnostics.Stopwatch]::Frequency * 1000)
    "MainPID=$($record.agent[0])"
    "UptimeMs=$uptimeMs"
    "StartedAtNs=$($record.started_at_ms[0])000000"
    try { if ($uptimeMs -gt [long] (Read-Data (Get-UnitFile $Name 'conf')).reset_after_ms[0]) { 'Retries=0' } } catch { }
  }
  ''
}

# For a loop that does not answer, and has lost its task. The pid is that loop's only while the lock is held.
function Stop-LoopByForce([string] $Name) {
  try {
    $process = [Diagnostics.Process]::GetProcessById([int] (Read-Record $Name).loop[0])
    # While a handle is open, Windows gives the pid to no other process.
    [void] $process.Handle
    if (Test-LoopAlive $Name) { $process.Kill() }
  } catch { }
}

# All are asked first, so that those that are slow to stop take their time together.
function Stop-Units($Folder) {
  foreach ($name in $Names) {
    Remove-Watchdog $Folder $name
    # On a full disk there is still force.
    try { if (Test-LoopAlive $name) { [IO.File]::Create((Get-UnitFile $name 'stop')).Dispose() } } catch { }
  }
  foreach ($name in $Names) {
    $isOver = { -not (Test-LoopAlive $name) }
    [void] (Wait-Until $StopMs $isOver)
    $task = Find-Task $Folder $name
    if (Test-TaskActive $task) { $task.Stop(0) }
    if (-not (& $isOver)) { Stop-LoopByForce $name }
    if (-not (Wait-Until $StopMs { (& $isOver) -and -not (Test-TaskActive $task) })) { throw "$name does not end" }
    # A loop that was just starting may have added it again.
    Remove-Watchdog $Folder $name
    Remove-UnitFiles $name 'stop', 'record', 'lock'
  }
}

function Start-Units($Folder) {
  foreach ($name in $Names) {
    $task = Find-Task $Folder $name
    if (-not $task -or -not $task.Enabled) { throw "the task $name is missing or disabled. An apply fixes that" }
    [void] $task.Run($null)
  }
  foreach ($name in $Names) {
    $task = Find-Task $Folder $name
    $hasBegun = { ($record = Read-Record $name) -and $record.phase[0] -ne 'starting' }
    # A task that was just asked to run may not count as running yet.
    $hasEnded = { -not (Wait-Until 5000 { (& $hasBegun) -or (Test-TaskActive $task) }) }
    [void] (Wait-Until $StartMs { (& $hasBegun) -or (& $hasEnded) })
    if (& $hasBegun) { continue }
    $said = (Get-Log $name (Get-LogStart $name)) -split "`n" -like 'agent-constructs: the supervisor failed*' | Select-Object -Last 1
    throw ('the task {0} did not start its agent (result 0x{1:X}). {2}' -f $name, $task.LastTaskResult, $said)
  }
}

function Remove-UnitFiles([string] $Name, [string[]] $Extensions) {
  foreach ($extension in $Extensions) {
    $path = Get-UnitFile $Name $extension
    Invoke-Patiently 5000 { if ([IO.File]::Exists($path)) { [IO.File]::Delete($path) } }
  }
}

# A loop of an earlier release leaves no note.
function Get-LogStart([string] $Name) {
  try { [long] (Read-Data (Get-UnitFile $Name 'began')).offset[0] } catch { [long] 0 }
}

# The end of LOG.1 and LOG, read as one, from that offset at the earliest.
function Get-Log([string] $Name, [long] $Offset) {
  try { $log = ConvertTo-NativePath (Read-Data (Get-UnitFile $Name 'conf')).log[0] } catch { return '' }
  $olderSize = Get-FileSize "$log.1"
  $size = $olderSize + (Get-FileSize $log)
  # Someone has emptied the log.
  if ($Offset -gt $size) { $Offset = 0 }
  $from = [Math]::Max($Offset, $size - $MostLogBytes)
  $bytes = [IO.MemoryStream]::new()
  Copy-FileFrom "$log.1" $from $bytes
  Copy-FileFrom $log ($from - $olderSize) $bytes
  $text = $Utf8.GetString($bytes.ToArray())
  # A line that has lost its start may begin within a secret, which masking would then miss.
  $isCut = $from -gt $Offset -or ($from -eq 0 -and $olderSize -gt 0)
  if ($isCut) { $text -replace '^.*\n?' } else { $text }
}

# Gives "file", where the part starts, a stamp of LOG.1, and the part in base64. An offset below 0 counts from the end.
function Get-LogPart([string] $Name, [string] $Which, [long] $Offset, [int] $MostBytes) {
  try { $log = ConvertTo-NativePath (Read-Data (Get-UnitFile $Name 'conf')).log[0] } catch { return '' }
  $path = if ($Which -eq 'older') { "$log.1" } else { $log }
  $size = Get-FileSize $path
  if ($Offset -lt 0) { $Offset = [Math]::Max([long] 0, $size + $Offset) }
  $olderSize = Get-FileSize "$log.1"
  $stamp = if ($olderSize -gt 0) { "$olderSize/$([IO.File]::GetLastWriteTimeUtc("$log.1").Ticks)" } else { '' }
  $part = ''
  if ($size -gt $Offset) {
    $file = Open-Shared $path
    try {
      $file.Position = $Offset
      $part = [Convert]::ToBase64String([IO.BinaryReader]::new($file).ReadBytes($MostBytes))
    } finally { $file.Dispose() }
  }
  "file`n$Offset`n$stamp`n$part"
}

function Copy-FileFrom([string] $Path, [long] $Offset, [IO.Stream] $To) {
  if ((Get-Kind $Path) -ne 'file') { return }
  $file = Open-Shared $Path
  try {
    $file.Position = [Math]::Max([long] 0, $Offset)
    $file.CopyTo($To)
  } finally { $file.Dispose() }
}

switch ($Action) {
  'obstacle' { try { [void] (Connect-Tasks) } catch { Get-Cause $_ } }
  'states' {
    $folder = Connect-Tasks
    foreach ($name in $Names) { Show-State $folder $name }
  }
  'logs' { Get-Log $Names 0 }
  'logs-of-start' { Get-Log $Names (Get-LogStart $Names) }
  'log-part' { Get-LogPart $Names[0] $Names[1] $Names[2] $Names[3] }
  'enable' {
    $folder = Connect-Tasks
    foreach ($name in $Names) { Register-Task $folder $name ([IO.File]::ReadAllText((Get-UnitFile $name 'xml'))) }
  }
  'stop' { Stop-Units (Connect-Tasks) }
  'restart' {
    $folder = Connect-Tasks
    Stop-Units $folder
    Start-Units $folder
  }
  'disable' {
    $folder = Connect-Tasks
    Stop-Units $folder
    foreach ($name in $Names) { if (Find-Task $folder $name) { $folder.DeleteTask($name, 0) } }
  }
  'forget' { foreach ($name in $Names) { Remove-UnitFiles $name 'log', 'log.1', 'began' } }
}
