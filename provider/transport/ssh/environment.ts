import type { SshConnection } from "./connection";

/** Enough to start a program, on Windows too. */
export function bareEnvironment(): NodeJS.ProcessEnv {
  return environmentWhere((name) => /^(PATH|PATHEXT|SYSTEMROOT|PROGRAMDATA|(DY)?LD_LIBRARY_PATH)$/i.test(name));
}

/** For a client that logs in. The user's `ProxyCommand` may need any variable, such as a cloud's credentials. */
export function loginEnvironment(connection: SshConnection): NodeJS.ProcessEnv {
  const credentials = [connection, connection.proxy]
    .flatMap((endpoint) => [endpoint?.privateKey, endpoint?.privateKeyPassword])
    .map((credential) => typeof credential === "object" && "env" in credential && credential.env);
  return {
    ...environmentWhere((name) => !name.startsWith("PULUMI_") && !credentials.includes(name)),
    SSH_ASKPASS_REQUIRE: "never",
    // ssh runs a ProxyCommand with $SHELL, and ours is quoted for sh.
    ...(connection.proxy && process.platform !== "win32" && { SHELL: "/bin/sh" }),
  };
}

function environmentWhere(wanted: (name: string) => boolean): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => wanted(name)));
}
