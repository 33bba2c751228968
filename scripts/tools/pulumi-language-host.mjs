// Stands in for `pulumi-language-nodejs`, which conda-forge's Pulumi lacks. Like the real one it is only a launcher:
// it tells the engine its port, and on request runs the program with the project's own copy of the SDK.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { join } from "node:path";

const fromSdk = createRequire(createRequire(import.meta.url).resolve("@pulumi/pulumi"));
const grpc = fromSdk("@grpc/grpc-js");
const { LanguageRuntimeService } = fromSdk("./proto/language_grpc_pb");
const { GetRequiredPluginsResponse, RunResponse } = fromSdk("./proto/language_pb");
const { PluginInfo } = fromSdk("./proto/plugin_pb");

/** The SDK's exit status for a failure that it has already shown to the user. */
const ALREADY_REPORTED = 32;

function run({ request }, respond) {
  const options = request.getInfo()?.getOptions()?.toJavaScript() ?? {};
  const flags = {
    monitor: request.getMonitorAddress(),
    engine: process.argv.at(-1),
    organization: request.getOrganization(),
    project: request.getProject(),
    "root-directory": request.getInfo()?.getRootDirectory(),
    stack: request.getStack(),
    pwd: request.getPwd(),
    parallel: request.getParallel(),
  };
  const args = [
    ...(options.nodeargs?.split(" ") ?? []),
    createRequire(join(request.getPwd(), "/")).resolve("@pulumi/pulumi/cmd/run"),
    ...Object.entries(flags).flatMap(([name, value]) => (value ? [`--${name}`, String(value)] : [])),
    ...(request.getDryrun() ? ["--dry-run"] : []),
    request.getProgram() || ".",
  ];
  const env = {
    ...process.env,
    PULUMI_CONFIG: JSON.stringify(Object.fromEntries(request.getConfigMap().toArray())),
    PULUMI_CONFIG_SECRET_KEYS: JSON.stringify(request.getConfigsecretkeysList()),
    PULUMI_NODEJS_TYPESCRIPT: String(options.typescript ?? true),
    ...(options.tsconfig && { PULUMI_NODEJS_TSCONFIG_PATH: options.tsconfig }),
  };
  spawn(process.execPath, args, { env, stdio: ["ignore", "inherit", "inherit"] }).on("exit", (status, signal) => {
    const response = new RunResponse();
    if (status === ALREADY_REPORTED) response.setBail(true);
    else if (status !== 0) response.setError(`Program exited with ${status ?? signal}`);
    respond(null, response);
  });
}

const server = new grpc.Server();
server.addService(LanguageRuntimeService, {
  run,
  getRequiredPlugins: (_call, respond) => respond(null, new GetRequiredPluginsResponse()),
  getPluginInfo: (_call, respond) => respond(null, new PluginInfo()),
});
server.bindAsync("127.0.0.1:0", grpc.ServerCredentials.createInsecure(), (error, port) => {
  if (error) throw error;
  console.log(String(port));
});
