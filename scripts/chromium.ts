import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, chromium } from "playwright-core";

/** The browser that `CHROMIUM` names, or Chromium on the PATH, or else an installed Chrome. Nothing is downloaded. */
export function launchChromium(): Promise<Browser> {
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)));
  const executablePath = process.env.CHROMIUM || onPath.find((file) => existsSync(file));
  return chromium.launch(executablePath ? { executablePath } : { channel: "chrome" });
}
