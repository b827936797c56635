import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";

const [STDOUT, STDERR] = [1, 2];
const UNREAD_BYTES = 1024 * 1024;

/** Some hosts never read our standard error. What would pile up behind it is dropped, and counted once they do. */
export function boundStderr(): void {
  const { stderr } = process;
  const write = stderr.write.bind(stderr) as (...args: unknown[]) => boolean;
  let dropped = 0;
  stderr.on("drain", () => {
    if (dropped > 0) write(`tooltrial: dropped ${dropped} writes to standard error, which was not being read.\n`);
    dropped = 0;
  });
  stderr.write = (...args: unknown[]): boolean => {
    if (stderr.writableLength <= UNREAD_BYTES) return write(...args);
    dropped++;
    const done = args.at(-1);
    if (typeof done === "function") process.nextTick(done);
    return true;
  };
}

/**
 * From now on, whatever this process prints goes to standard error. The stream returned is the only way left to write
 * to standard output. It is never undone, since a provider may print while it closes.
 */
export function guardStdout(output: NodeJS.WriteStream): NodeJS.WriteStream {
  const { stdout, stderr } = process;
  const reserved: NodeJS.WriteStream = Object.create(output, { write: { value: output.write.bind(output) } });
  // The first catches those who already hold the stream, as `console` may; the second, `pipe`, `end` and `fd`.
  stdout.write = stderr.write.bind(stderr);
  Object.defineProperty(process, "stdout", { value: stderr, configurable: true, enumerable: true });
  // Loggers such as pino write to the descriptor.
  for (const name of ["write", "writeSync", "writeFileSync"] as const) {
    const apply = (write: CallableFunction, self: unknown, [target, ...rest]: unknown[]): unknown =>
      Reflect.apply(write, self, [target === STDOUT ? STDERR : target, ...rest]);
    Object.assign(fs, { [name]: new Proxy(fs[name], { apply }) });
  }
  syncBuiltinESMExports();
  return reserved;
}
