// Pictures a report from its top to the end of a section.
// Usage: npx tsx scripts/screenshot-report.ts <report.html> <picture.png> [--dark] [--through <section id>] [--width <pixels>]

import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { launchChromium } from "./chromium.js";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    dark: { type: "boolean" },
    through: { type: "string", default: "scores" },
    width: { type: "string", default: "1160" },
  },
});
const [report, picture] = positionals;
if (!report || !picture) throw new Error("Name a report.html and the picture to write.");

const browser = await launchChromium();
try {
  const width = Number(values.width);
  const colorScheme = values.dark ? "dark" : "light";
  const page = await browser.newPage({ viewport: { width, height: 800 }, deviceScaleFactor: 1.5, colorScheme });
  await page.goto(pathToFileURL(report).href);
  const box = await page.locator(`#${values.through}`).boundingBox({ timeout: 5000 });
  const height = box ? box.y + box.height + 20 : 800;
  await page.screenshot({ path: picture, fullPage: true, clip: { x: 0, y: 0, width, height } });
} finally {
  await browser.close();
}
