import { type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { createRequire } from "node:module";
import { settlesWithin } from "../../catalog/ceiling.js";
import type { CommandTarget } from "./target.js";

export interface ProcessTree {
  child: ChildProcessWithoutNullStreams;
  /** Closes the child's input, gives it a moment, then ends it and everything that it started. */
  stop(): Promise<void>;
}

const GRACE_MS = 1000;

/**
 * A shell that waits for its input to close, which happens however we end, even by SIGKILL. It holds the child's input
 * open (descriptor 3) until it has noted the process groups of the child's descendants, since they cannot be traced
 * once the child has gone. Then: end of input, SIGTERM and SIGKILL, a second apart at most.
 */
const WATCHDOG = `
read -r _
groups=$(ps -A -o pid= -o ppid= -o pgid= | awk -v root="$1" '
  { parent[$1] = $2; group[$1] = $3 }
  END { for (pid in parent) for (up = pid; up in parent && up > 1; up = parent[up])
    if (group[up] == root) { if (group[pid] != root) print -group[pid]; break } }')
exec 3>&-
await() {
  for _ in 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20; do
    alive=; for each; do kill -s 0 -- "$each" && alive=1; done
    [ "$alive" ] || return 0
    sleep 0.05
  done
  return 1
}
await "$1"
kill -s TERM -- "-$1" $groups
await "-$1" $groups || kill -s KILL -- "-$1" $groups
`;

function exitOf(child: ReturnType<typeof spawn>): Promise<void> {
  return new Promise((resolve) => child.once("exit", () => resolve()).on("error", () => resolve()));
}

function startOnPosix({ command, args, env, cwd }: CommandTarget): ProcessTree {
  // In a process group of its own, so that one signal reaches the server behind `npx` or a shell script too.
  const child = spawn(command, args, { env, cwd, detached: true });
  const exited = exitOf(child);
  const { pid } = child;
  if (pid === undefined) return { child, stop: () => exited };
  const watchdog = spawn("/bin/sh", ["-c", WATCHDOG, "tooltrial-watchdog", String(pid)], {
    env: { PATH: `/bin:/usr/bin:${process.env.PATH}` },
    stdio: ["pipe", "ignore", "ignore", child.stdin],
    detached: true,
  });
  const watched = exitOf(watchdog);
  return {
    child,
    async stop() {
      child.stdin.destroy();
      watchdog.stdin?.destroy();
      await watched;
      // Still there only where the watchdog could not run, as in an image with no shell.
      if (!(await settlesWithin(GRACE_MS, exited))) process.kill(-pid, "SIGKILL");
    },
  };
}

function startOnWindows({ command, args, env, cwd }: CommandTarget): ProcessTree {
  // `npx` and its like are `.cmd` files there, which Node runs only through a shell, with quoting of its own.
  const spawnAnyCommand: typeof spawn = createRequire(import.meta.url)("cross-spawn");
  const child = spawnAnyCommand(command, args, { env, cwd, windowsHide: true });
  const exited = exitOf(child);
  return {
    child,
    async stop() {
      child.stdin.end();
      if (await settlesWithin(GRACE_MS, exited)) return;
      await new Promise((done) =>
        execFile("taskkill", ["/pid", `${child.pid}`, "/t", "/f"], { windowsHide: true }, done),
      );
    },
  };
}

export function startProcessTree(target: CommandTarget): ProcessTree {
  const { child, stop } = process.platform === "win32" ? startOnWindows(target) : startOnPosix(target);
  let stopping: Promise<void> | undefined;
  return { child, stop: () => (stopping ??= stop()) };
}
