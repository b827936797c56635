import { spawnSync } from "node:child_process";
import { type Client, makeCalls } from "./clients.js";
import { countSpooled, ourCommand, type RunningServer, withFolder, withServer } from "./servers.js";

const CLIENTS = 50;
const SOAK_CALLS = 100_000;
const SOAK_STEPS = 10;
const FULL_DISK_CALLS = 5000;

function connectAll(server: RunningServer): Promise<Client[]> {
  return Promise.all(Array.from({ length: CLIENTS }, () => server.connect()));
}

export function soak(): Promise<string> {
  return withFolder(async (spool) => {
    const resident = await withServer(ourCommand("http", spool), async (server) => {
      const clients = await connectAll(server);
      const readings: string[] = [];
      while (readings.length < SOAK_STEPS) {
        await makeCalls(clients, SOAK_CALLS / SOAK_STEPS);
        readings.push(server.residentMiB().toFixed(0));
      }
      return readings;
    });
    const spooled = await countSpooled(spool);
    if (spooled !== SOAK_CALLS) throw new Error(`The spool holds ${spooled} of ${SOAK_CALLS} calls.`);
    return (
      `${SOAK_CALLS} calls from ${CLIENTS} HTTP clients: all answered, ${spooled} in the spool.\n` +
      `Resident MiB after each ${SOAK_CALLS / SOAK_STEPS}: ${resident.join(" ")}\n`
    );
  });
}

/** Arguments for `unshare` that run `command` with a 256 KiB disk at `folder`, which no other process sees. */
function onSmallDisk(folder: string, command: string[]): string[] {
  const script = 'mount -t tmpfs -o size=256k tmpfs "$0" && exec "$@"';
  return ["--map-root-user", "--mount", "sh", "-c", script, folder, ...command];
}

export function fullDisk(): Promise<string> {
  return withFolder(async (spool) => {
    if (spawnSync("unshare", onSmallDisk(spool, ["true"])).status !== 0) {
      return "Full disk: not run. It needs Linux, with unshare allowed to mount a tmpfs.\n";
    }
    return withServer(["unshare", ...onSmallDisk(spool, ourCommand("http", spool))], async (server) => {
      const before = await server.health();
      await makeCalls(await connectAll(server), FULL_DISK_CALLS);
      const after = await server.health();
      const report = `health went from ${before.status} to ${after.status}.\nspool: ${after.components.spool?.detail}\n`;
      if (before.status !== "ok" || after.status !== "degraded") throw new Error(`On a full disk, ${report}`);
      return `${FULL_DISK_CALLS} calls with the spool on a 256 KiB disk: all answered, and ${report}`;
    });
  });
}
