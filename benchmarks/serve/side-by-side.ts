import { ExactNumber } from "../../src/json/exact.js";
import { median } from "../../src/stats/sample.js";
import { terminalTable } from "../../src/text/tables.js";
import { type Client, type Era, makeCalls } from "./clients.js";
import {
  bareCommand,
  beside,
  countSpooled,
  ourCommand,
  type TransportName,
  withFolder,
  withServer,
} from "./servers.js";

type Figures = Record<string, number>;

interface Load {
  name: string;
  transport: TransportName;
  lanes: number;
  calls: number;
}

const LOADS: Load[] = [
  { name: "stdio, one at a time", transport: "stdio", lanes: 1, calls: 8000 },
  { name: "stdio, 32 at once", transport: "stdio", lanes: 32, calls: 16_000 },
  { name: "HTTP, 50 clients", transport: "http", lanes: 50, calls: 6000 },
];

/** Runs both in each round, taking turns to go first. Rows give medians, and the range of the rounds' ratios. */
async function compare(
  rounds: number,
  bare: () => Promise<Figures>,
  ours: () => Promise<Figures>,
): Promise<string[][]> {
  const pairs: { bare: Figures; ours: Figures }[] = [];
  for (let round = 0; round < rounds; round++) {
    pairs.push(round % 2 ? { ours: await ours(), bare: await bare() } : { bare: await bare(), ours: await ours() });
  }
  return Object.keys(pairs[0]?.ours ?? {}).map((name) => {
    const ratios = pairs.map((pair) => Number(pair.ours[name]) / Number(pair.bare[name]));
    const middle = (side: "bare" | "ours"): string => median(pairs.map((pair) => Number(pair[side][name]))).toFixed(0);
    const range = `${Math.min(...ratios).toFixed(2)} to ${Math.max(...ratios).toFixed(2)}`;
    return [name, middle("bare"), middle("ours"), median(ratios).toFixed(2), range];
  });
}

function table(rounds: number, rows: string[][], peer = "bare SDK"): string {
  return terminalTable([[`median of ${rounds} rounds`, peer, "tooltrial", "ratio", "range"], ...rows]);
}

function start(transport: TransportName, command: string[]): Promise<Figures> {
  const started = performance.now();
  return withServer(command, async (server) => {
    const client = await server.connect();
    if ((await client("tools/list"))?.tools?.length !== 1) throw new Error(`No tools from: ${command.join(" ")}`);
    const [listedMs, residentMiB] = [performance.now() - started, server.residentMiB()];
    const calledAt = performance.now();
    await makeCalls([client], 1);
    return {
      [`${transport}: ms to the first tools/list`]: listedMs,
      [`${transport}: ms to the first call's answer`]: listedMs + performance.now() - calledAt,
      [`${transport}: resident MiB at the first tools/list`]: residentMiB,
    };
  });
}

export async function startUp(rounds = 11): Promise<string> {
  const rows: string[][] = [];
  for (const transport of ["stdio", "http"] as const) {
    const ours = (): Promise<Figures> => withFolder((spool) => start(transport, ourCommand(transport, spool)));
    rows.push(...(await compare(rounds, () => start(transport, bareCommand(transport)), ours)));
  }
  return table(rounds, rows);
}

const SOURCES: Record<string, string[]> = {
  provider: ["--provider", beside("echo-provider.mjs")],
  "provider and set": ["--provider", beside("echo-provider.mjs"), "--descriptions", beside("set")],
  workspace: ["--root", beside("../..")],
  "workspace and set": ["--root", beside("../.."), "--descriptions", beside("../../descriptions/limit-5")],
  "wrapping it, and set": ["--descriptions", beside("set"), "--", ...bareCommand("stdio")],
};

/** Start-up over stdio, by where the tools and their wording come from. */
export function startUpBySource(rounds = 11): Promise<string> {
  return withServer(bareCommand("http"), ({ url = "" }) =>
    startUpWith(rounds, {
      ...SOURCES,
      "wrapping a URL, and set": ["--descriptions", beside("set"), "--upstream-url", url],
    }),
  );
}

async function startUpWith(rounds: number, sources: Record<string, string[]>): Promise<string> {
  const rows: string[][] = [];
  for (const [name, source] of Object.entries(sources)) {
    const list = (command: string[]): Promise<Figures> => {
      const started = performance.now();
      return withServer(command, async (server) => {
        if (!(await (await server.connect())("tools/list"))?.tools?.length) throw new Error(`No tools from: ${name}`);
        const listedMs = performance.now() - started;
        return { [`${name}: ms to the first tools/list`]: listedMs, [`${name}: resident MiB`]: server.residentMiB() };
      });
    };
    const ours = (): Promise<Figures> => withFolder((spool) => list(ourCommand("stdio", spool, source)));
    rows.push(...(await compare(rounds, () => list(bareCommand("stdio")), ours)));
  }
  return table(rounds, rows);
}

function carry({ name, transport, lanes, calls }: Load, command: string[]): Promise<Figures> {
  return withServer(command, async (server) => {
    const shared = transport === "stdio" ? server.connect() : undefined;
    const clients = await Promise.all(Array.from({ length: lanes }, () => shared ?? server.connect()));
    await makeCalls(clients, calls / 2);
    const rate = { [`${name}: calls a second`]: await makeCalls(clients, calls) };
    return { ...rate, [`${name}: resident MiB after`]: server.residentMiB() };
  });
}

async function assertSpooled(spool: string, made: number): Promise<void> {
  const spooled = await countSpooled(spool);
  if (spooled !== made) throw new Error(`The spool holds ${spooled} of ${made} calls.`);
}

export async function throughput(rounds = 5): Promise<string> {
  const rows: string[][] = [];
  for (const load of LOADS) {
    const ours = (): Promise<Figures> =>
      withFolder(async (spool) => {
        const figures = await carry(load, ourCommand(load.transport, spool));
        await assertSpooled(spool, load.calls * 1.5);
        return figures;
      });
    rows.push(...(await compare(rounds, () => carry(load, bareCommand(load.transport)), ours)));
  }
  return table(rounds, rows);
}

const ERAS: [host: Era, server: Era][] = [
  ["old", "old"],
  ["new", "new"],
  ["new", "old"],
  ["old", "new"],
];
const SIZES = [
  { size: "small", lanes: 1, calls: 8000 },
  { size: "small, 32 at once", lanes: 32, calls: 16_000 },
  { size: "small, after a 1.0", lanes: 1, calls: 8000, oddNumber: true },
  { size: "1 MB", lanes: 1, calls: 100, long: true as const },
];

/** With a set and the spool on, beside the floor: a process that only pipes bytes, whose host speaks the server's era. */
export async function wrapping(rounds = 7): Promise<string> {
  const rows: string[][] = [];
  for (const { size, lanes, calls, long, oddNumber } of SIZES) {
    for (const [host, era] of lanes > 1 || oddNumber ? ERAS.slice(0, 1) : ERAS) {
      const server = [...bareCommand("stdio"), `--${era}`];
      const rate = (command: string[], spoken: Era): Promise<Figures> =>
        withServer(command, async ({ connect }) => {
          const clients: Client[] = Array(lanes).fill(await connect(spoken));
          await clients[0]?.("tools/list");
          if (oddNumber)
            await clients[0]?.("tools/call", { name: "echo", arguments: { text: "", share: new ExactNumber("1.0") } });
          const name = `${size}, ${host} host, ${era} server: calls a second`;
          // Node is still compiling during the first, which costs a long path more than a short one.
          const first = await makeCalls(clients, calls, long);
          return { [name]: await makeCalls(clients, calls, long), [`${name}, from the start`]: first };
        });
      const ours = (): Promise<Figures> =>
        withFolder(async (spool) => {
          const source = ["--descriptions", beside("set"), "--", ...server];
          const figures = await rate(ourCommand("stdio", spool, source), host);
          await assertSpooled(spool, calls * 2 + Number(oddNumber ?? 0));
          return figures;
        });
      rows.push(...(await compare(rounds, () => rate([process.execPath, beside("pipe.mjs"), ...server], era), ours)));
      if (host === "old" && era === "old" && lanes === 1 && !oddNumber) {
        const [[name, ...figures] = []] = await compare(rounds, () => rate(server, era), ours);
        rows.push([`${name}, beside no proxy`, ...figures]);
      }
    }
  }
  return table(rounds, rows, "pipe");
}
