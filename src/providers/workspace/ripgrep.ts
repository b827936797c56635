import { spawn } from "node:child_process";
import { Refusal } from "../../provider.js";

const BAD_PATTERN = /\bregex\b|parsing glob/;

export interface RipgrepOptions {
  cwd: string;
  /** What ends each record of the output. */
  separator: "\0" | "\n";
  signal: AbortSignal;
}

/**
 * Runs ripgrep and yields its output as batches of records; leaving the loop ends the process.
 * A caller's text must go in as `--flag=text` or after `--`, where it cannot be taken for a flag.
 */
export async function* ripgrep(args: string[], { cwd, separator, signal }: RipgrepOptions): AsyncGenerator<string[]> {
  const { rgPath } = await import("@vscode/ripgrep");
  const fixed = ["--no-config", "--no-messages", "--no-ignore-messages", "--color=never", "--path-separator=/"];
  const child = spawn(rgPath, [...fixed, ...args], {
    cwd,
    signal,
    stdio: ["ignore", "pipe", "pipe"],
    windowsHide: true,
  });
  let complaint = "";
  child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
    complaint = (complaint + chunk).slice(0, 1000);
  });
  const ended = new Promise<Error | number | null>((resolve) => child.on("error", resolve).on("close", resolve));
  try {
    let rest = "";
    for await (const chunk of child.stdout.setEncoding("utf8")) {
      const records = `${rest}${chunk}`.split(separator);
      rest = records.pop() ?? "";
      yield records;
    }
    const ending = await ended;
    if (ending instanceof Error) throw ending;
    if (ending === null) throw new Error("ripgrep was stopped before it finished.");
    // Status 2 with nothing said is a file that could not be read, which spoils no other result.
    const reason = complaint.replace(/^rg: /, "").replace(/\n\nConsider enabling.*/s, "");
    if (ending > 1 && reason && !reason.startsWith("No files were searched")) {
      throw BAD_PATTERN.test(reason) ? new Refusal(reason.trim()) : new Error(reason.trim());
    }
  } finally {
    child.kill();
  }
}
