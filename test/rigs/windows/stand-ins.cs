// What Linux lacks of the Task Scheduler's objects and of .NET's access control, with their documented members.
namespace WindowsRig {
  using System.IO;
  using System.Linq;
  using System.Management.Automation;
  using System.Security.AccessControl;
  using System.Xml;

  /** Both Schedule.Service and its root TaskFolder. A task is its XML, in the folder where Windows keeps it. */
  public class Scheduler {
    internal static readonly string SystemRoot = Environment.GetEnvironmentVariable("RIG_DRIVE") + "/Windows";
    internal static readonly string Tasks = SystemRoot + "/System32/Tasks/", Runs = SystemRoot + "/Runs/";
    bool connected;

    public void Connect() { connected = true; }
    public Scheduler GetFolder(string path) => connected && path == "\\" ? this : throw new InvalidOperationException();
    public Task[] GetTasks(int flags) => Directory.GetFiles(Tasks).Select(file => new Task(Path.GetFileName(file))).ToArray();

    public Task RegisterTask(string path, string xmlText, int flags, object userId, object password, int logonType) {
      if (flags != 6 || password != null || logonType != 5) throw new ArgumentException("Not a service account's task");
      new XmlDocument().LoadXml(xmlText);
      File.WriteAllText(Tasks + path, xmlText);
      return new Task(path);
    }

    public void DeleteTask(string name, int flags) {
      if (!File.Exists(Tasks + name)) throw new FileNotFoundException(name);
      File.Delete(Tasks + name);
    }
  }

  /** RegisteredTask. */
  public class Task(string name) {
    public string Name => name;
    public string Xml => File.ReadAllText(Scheduler.Tasks + name);
    public bool Enabled => Element("Enabled") != "false";
    public int State => Instance() > 0 ? 4 : Enabled ? 3 : 1;
    public int LastTaskResult => 1;

    /** As the Task Scheduler does, it shares no session, stream or variable with whoever asks. */
    public void Run(object parameters) {
      if (!Enabled) throw new InvalidOperationException("The task is disabled");
      if (Instance() > 0) return;
      var program = Element("Command").Replace("%SystemRoot%", Scheduler.SystemRoot).Replace('\\', '/');
      var script = "exec setsid env -i PATH=/usr/bin:/bin RIG_TASK=$0 \\\"$@\\\" </dev/null >/dev/null 2>&1";
      var process = Process.Start("sh", $"-c \"{script}\" {name} \"{program}\" {Element("Arguments")}");
      File.WriteAllText(Scheduler.Runs + name, process.Id.ToString());
    }

    /** Ends the task's own process alone. */
    public void Stop(int flags) {
      try {
        if (Instance() is var pid and > 0) Process.GetProcessById(pid).Kill();
      } catch (ArgumentException) { }
    }

    int Instance() {
      try {
        var pid = int.Parse(File.ReadAllText(Scheduler.Runs + name));
        return File.ReadAllText($"/proc/{pid}/environ").Contains($"RIG_TASK={name}\0") ? pid : 0;
      } catch (Exception error) when (error is IOException or FormatException) {
        return 0;
      }
    }

    string Element(string tag) {
      var document = new XmlDocument();
      document.LoadXml(Xml);
      return document.GetElementsByTagName(tag).Item(0)?.InnerText;
    }
  }

  /** DirectorySecurity. An ACL is private when a mode is; what root or this user owns, Administrators own. */
  public class Security {
    const string Private = "(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)";
    const UnixFileMode Others = (UnixFileMode)0b000_111_111;
    string owner = "", access = "";

    [DllImport("libc")] static extern int statx(int directory, string path, int flags, int mask, int[] facts);
    [DllImport("libc")] static extern int geteuid();

    public void SetSecurityDescriptorSddlForm(string sddl, AccessControlSections sections) {
      if (sections.HasFlag(AccessControlSections.Access)) access = sddl.Substring(sddl.IndexOf("D:"));
    }

    public string GetSecurityDescriptorSddlForm(AccessControlSections sections) =>
      (sections.HasFlag(AccessControlSections.Owner) ? owner : "") + (sections.HasFlag(AccessControlSections.Access) ? access : "");

    public static Security GetAccessControl(PSObject item, AccessControlSections sections) {
      var path = ((FileSystemInfo)item.BaseObject).FullName;
      var rules = item.BaseObject is FileInfo ? Private.Replace("OICI", "ID") : Private;
      if ((File.GetUnixFileMode(path) & Others) != 0) rules += "(A;ID;0x1200a9;;;BU)";
      var facts = new int[64];
      statx(-100, path, 0, 8, facts);
      var uid = facts[5];
      return new Security { owner = uid == 0 || uid == geteuid() ? "O:BA" : $"O:S-1-5-21-1-2-3-{uid}", access = "D:AI" + rules };
    }

    public static void SetAccessControl(PSObject item, Security security) {
      if (security.access != "") File.SetUnixFileMode(((FileSystemInfo)item.BaseObject).FullName, security.Mode);
    }

    public static void Create(PSObject item, Security security) {
      Directory.CreateDirectory(((FileSystemInfo)item.BaseObject).FullName);
      SetAccessControl(item, security);
    }

    UnixFileMode Mode => (UnixFileMode)(access == "D:P" + Private ? 0b111_000_000 : 0b111_101_101);
  }
}
