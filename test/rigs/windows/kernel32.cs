  // Takes the place of the product's declarations of kernel32.dll. A job is the processes that inherited its variable.
  static class Kernel32 {
    const int SIGINT = 2, SIGKILL = 9, ACCESS_DENIED = 5;
    class Job { public string Name, Mark; public bool HasProcess; public Process Watcher; }
    static readonly System.Collections.Generic.List<Job> jobs = new();
    static bool ignoresControlC;

    [DllImport("libc", SetLastError = true)] static extern int rename(string from, string to);
    [DllImport("libc")] static extern int kill(int pid, int signal);

    public static bool MoveFileExW(string from, string to, int flags) {
      if (flags != 9) throw new ArgumentException("MOVEFILE_REPLACE_EXISTING | MOVEFILE_WRITE_THROUGH");
      if (!System.IO.Directory.Exists(to) && !IsRunning(to)) return rename(from, to) == 0;
      Marshal.SetLastPInvokeError(ACCESS_DENIED);
      return false;
    }

    // Linux lets nobody write to a program that runs.
    static bool IsRunning(string path) {
      try {
        System.IO.File.Open(path, System.IO.FileMode.Open, System.IO.FileAccess.Write, System.IO.FileShare.ReadWrite).Dispose();
        return false;
      } catch (System.IO.IOException error) {
        return error.HResult == 26;
      }
    }

    public static IntPtr CreateJobObjectW(IntPtr security, IntPtr name) {
      var job = new Job { Name = "RIG_JOB_" + jobs.Count, Mark = Guid.NewGuid().ToString() };
      Environment.SetEnvironmentVariable(job.Name, job.Mark);
      jobs.Add(job);
      return (IntPtr)jobs.Count;
    }

    public static bool SetInformationJobObject(IntPtr handle, int kind, int[] info, int size) {
      if (kind != 9 || size != 144 || info[4] != 0x2000) throw new ArgumentException("JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE");
      var job = jobs[(int)handle - 1];
      // Its input ends when this process does.
      var script = "read _; grep -lsz \"=$0\" /proc/[0-9]*/environ | cut -d/ -f3 | xargs -r kill -9";
      var start = new ProcessStartInfo("sh", new[] { "-c", script, job.Mark }) { RedirectStandardInput = true };
      start.Environment.Remove(job.Name);
      job.Watcher = Process.Start(start);
      return true;
    }

    public static bool QueryInformationJobObject(IntPtr handle, int kind, int[] info, int size, IntPtr used) {
      if (kind != 1 || size != 48) throw new ArgumentException("JobObjectBasicAccountingInformation");
      info[10] = Signal(jobs[(int)handle - 1], 0);
      return true;
    }

    public static bool AssignProcessToJobObject(IntPtr handle, IntPtr process) { return jobs[(int)handle - 1].HasProcess = true; }

    public static bool TerminateJobObject(IntPtr handle, int status) {
      Signal(jobs[(int)handle - 1], SIGKILL);
      return true;
    }

    public static bool CloseHandle(IntPtr handle) {
      Environment.SetEnvironmentVariable(jobs[(int)handle - 1].Name, null);
      return true;
    }

    public static bool SetConsoleCtrlHandler(IntPtr handler, bool add) {
      ignoresControlC = add;
      return true;
    }

    public static bool GenerateConsoleCtrlEvent(int kind, int group) {
      if (kind != 0 || group != 0 || !ignoresControlC) throw new InvalidOperationException("Ctrl+C would end its sender");
      Signal(jobs[0], SIGINT);
      return true;
    }

    static int Signal(Job job, int signal) {
      int count = 0;
      foreach (var folder in job.HasProcess ? System.IO.Directory.GetDirectories("/proc") : new string[0]) {
        try {
          if (!int.TryParse(folder.Substring("/proc/".Length), out int pid)) continue;
          if (System.IO.File.ReadAllText(folder + "/environ").Contains(job.Mark) && kill(pid, signal) == 0) count++;
        } catch (Exception error) when (error is System.IO.IOException || error is UnauthorizedAccessException) { }
      }
      return count;
    }
  }
