// The page's own style and script. It loads nothing, and reads whole without the script.

import { createHash } from "node:crypto";
import { type Content, html, Markup } from "./markup.js";

const LIGHT = `color-scheme: light; --page: #f6f7f9; --panel: #fff; --ink: #1b2029; --soft: #5c6675; --rule: #e1e4ea;
  --better: #14753f; --worse: #c02f2b; --same: #2462c4; --unclear: #8a5c00;
  --set0: #667085; --set1: #2f6fde; --set2: #d9730d; --set3: #8a4fd0; --set4: #0f8f8f; --set5: #cc3f85;
  --set6: #7d8a14; --set7: #96603c;`;
const DARK = `color-scheme: dark; --page: #0f1218; --panel: #181c25; --ink: #e6e9ef; --soft: #9aa4b5; --rule: #2a303d;
  --better: #52cc86; --worse: #ff8580; --same: #7fb0ff; --unclear: #e6b450;
  --set0: #9aa4b5; --set1: #6ea3ff; --set2: #f5a04a; --set3: #bb93f2; --set4: #45c7c7; --set5: #f07cb4;
  --set6: #bccb4a; --set7: #cf9c78;`;

const TONES = ["better", "worse", "same", "unclear", ...Array.from({ length: 8 }, (_, index) => `set${index}`)];

const STYLE = `
:root { ${LIGHT} --tone: var(--soft); --mono: ui-monospace, SFMono-Regular, Menlo, Consolas, "DejaVu Sans Mono", monospace; }
@media (prefers-color-scheme: dark) { :root { ${DARK} } }
${TONES.map((name) => `.${name} { --tone: var(--${name}); }`).join("\n")}
.unreliable { --tone: var(--worse); }
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body { max-width: 1160px; margin: 0 auto; padding: 28px 24px 56px; background: var(--page); color: var(--ink);
  font: 14px/1.5 system-ui, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif; overflow-wrap: break-word; }
h1 { margin: 0; font-size: 26px; letter-spacing: -.01em; }
h2 { margin: 30px 0 8px; font-size: 18px; }
h3 { margin: 0 0 8px; font-size: 14px; }
p { margin: 0; }
small, .note { color: var(--soft); font-weight: 400; }
small { font-size: 12px; }
.line { display: block; }
header { margin-bottom: 18px; }
h2 + .note { margin: -6px 0 10px; }
.panel, .finding { margin-bottom: 12px; padding: 14px 16px; min-width: 0; background: var(--panel);
  border: 1px solid var(--rule); border-radius: 10px; }
.panels { display: grid; gap: 0 12px; grid-template-columns: repeat(auto-fit, minmax(min(100%, 440px), 1fr)); }
.panels.narrow { grid-template-columns: repeat(auto-fit, minmax(min(100%, 360px), 1fr)); }
.panels.wide { grid-template-columns: minmax(0, 1fr); }
.finding { display: flex; gap: 14px; align-items: baseline; border-color: color-mix(in srgb, var(--tone) 45%, var(--rule)); }
.finding div { min-width: 0; }
.finding strong { font-size: 16px; font-weight: 600; }
.figure { display: inline-block; font-size: 15px; }
.finding.minor { padding: 9px 16px; }
.badge { flex: none; padding: 2px 9px; border-radius: 99px; font-size: 12px; font-weight: 600; white-space: nowrap;
  color: var(--tone); background: color-mix(in srgb, var(--tone) 12%, transparent); }
.finding .badge { min-width: 70px; text-align: center; }
.arm { font-weight: 600; color: var(--ink); }
.arm::before { content: ""; display: inline-block; width: 9px; height: 9px; margin-right: 6px; border-radius: 3px; background: var(--tone); }
.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; justify-content: center; font-size: 13px; }
.scroll { overflow: auto; }
.tall .scroll { max-height: 620px; }
.tall thead { position: sticky; top: 0; background: var(--panel); }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: 6px 10px; text-align: left; vertical-align: top; }
thead th { color: var(--soft); font-size: 12px; font-weight: 500; }
tbody th { font-weight: 500; }
tbody tr { border-top: 1px solid var(--rule); }
.number { text-align: right; white-space: nowrap; }
td.text:not(:last-child), .plot .arm { white-space: nowrap; }
.prompt { width: 42%; min-width: 220px; }
.bar { background: linear-gradient(to left, color-mix(in srgb, var(--same) 35%, transparent) calc(var(--share) * 100%), transparent 0)
  right 10px bottom 3px / 64px 3px no-repeat; }
.plot tbody tr { border: 0; }
.plot tr.last:not(:last-child) { border-bottom: 1px solid var(--rule); }
.plot th, .plot td { padding: 4px 10px; }
.plot .metric { white-space: nowrap; }
.plot .deciding td { font-weight: 700; }
.plot .strip { position: relative; width: 46%; min-width: 200px; padding: 0; }
.plot .strip svg { display: block; width: 100%; }
.plot td.strip svg { position: absolute; inset: 0; height: 100%; }
svg text { fill: var(--soft); font-size: 12px; text-anchor: middle; }
svg .end { text-anchor: end; }
svg .rule { stroke: var(--rule); }
svg .zero { stroke: var(--soft); }
svg .margin { stroke: var(--soft); stroke-width: 200; opacity: .13; }
svg .interval { stroke: var(--tone); stroke-width: 2.5; stroke-linecap: round; }
svg .range { stroke: var(--tone); opacity: .5; }
svg circle, svg rect { fill: var(--tone); }
.dots circle { opacity: .65; }
.curves { display: block; width: 100%; max-height: 270px; }
.curves polyline { fill: none; stroke: var(--tone); stroke-width: 2; stroke-linejoin: round; }
.curves .set0 polyline { stroke-dasharray: 5 4; }
.matrix { width: auto; font-size: 12px; }
.matrix tbody tr { border: 0; }
.matrix th { padding: 4px 6px; text-align: center; white-space: nowrap; }
.matrix thead th { vertical-align: bottom; }
.matrix thead span { writing-mode: vertical-rl; rotate: 180deg; }
.matrix tbody th { text-align: right; }
.matrix tr > :first-child { position: sticky; left: 0; z-index: 1; background: var(--panel); }
.matrix td { min-width: 32px; padding: 4px; text-align: center; border: 1px solid var(--rule); }
.matrix .hit { --tone: var(--better); }
.matrix .miss { --tone: var(--worse); }
.hit, .miss { background: color-mix(in srgb, var(--tone) calc(10% + var(--share) * 40%), transparent); }
.wording { table-layout: fixed; min-width: 640px; }
.wording .name { width: 190px; }
.wording p { margin-bottom: 6px; white-space: pre-wrap; }
ins { text-decoration: none; border-radius: 2px; background: color-mix(in srgb, var(--better) 20%, transparent); }
del { border-radius: 2px; background: color-mix(in srgb, var(--worse) 16%, transparent); }
.edit { margin-bottom: 10px; padding: 8px 12px; border: 0; border-radius: 8px; background: var(--page); }
.edit summary { color: var(--soft); font: 12px/1.6 var(--mono); }
.move { display: grid; grid-template-columns: 70px minmax(0, 3fr) minmax(0, 2fr); gap: 2px 14px; align-items: baseline;
  padding: 8px 0; border-top: 1px solid var(--rule); }
.move .badge { text-align: center; }
.move b { color: var(--tone); }
.search { margin-bottom: 8px; color: var(--soft); }
input { width: min(100%, 360px); margin-right: 8px; padding: 7px 11px; font: inherit; color: var(--ink);
  background: var(--page); border: 1px solid var(--rule); border-radius: 8px; }
details { padding: 7px 0; border-top: 1px solid var(--rule); }
summary { cursor: pointer; }
.episode { min-width: 0; margin: 10px 0 2px; }
.episode p { margin-top: 6px; }
code, pre { font: 12px/1.45 var(--mono); }
pre { margin: 4px 0 0; padding: 8px 10px; white-space: pre-wrap; color: var(--soft); background: var(--page); border-radius: 6px; }
.panel > details:first-child { border-top: 0; }
#findings { --tone: var(--worse); }
.fix > :not(summary) { margin: 8px 0 8px 16px; }
.fix pre { max-height: 150px; margin-bottom: 6px; overflow: auto; }
.case { display: grid; grid-template-columns: minmax(0, 3fr) minmax(0, 2fr); gap: 2px 20px; padding: 7px 0; border-top: 1px solid var(--rule); }
.case.head { border: 0; color: var(--soft); font-size: 12px; }
.case > :last-child p { color: var(--worse); }
.description { font-size: 15px; line-height: 1.8; white-space: pre-wrap; margin-bottom: 10px; }
mark { padding: 2px 1px; color: inherit; border-radius: 3px; background: color-mix(in srgb, var(--tone) calc(8% + var(--share) * 37%), transparent); }
ul { margin: 0; padding-left: 20px; }
@media (max-width: 600px) { body { padding: 16px 12px; } .finding, .case, .move { display: block; } .case.head { display: none; }
  .case > :last-child::before { content: "Chosen:"; color: var(--soft); font-size: 12px; } .fix > :not(summary) { margin-left: 0; } }
@media print { .tall .scroll { max-height: none; } .search { display: none; } .panel { break-inside: avoid; } }
`;

const SCRIPT = `
for (const input of document.querySelectorAll(".search input")) {
  const items = [...input.closest("section").querySelectorAll("[data-item]")];
  const texts = items.map((item) => item.textContent.toLowerCase());
  const filter = () => {
    const words = input.value.toLowerCase().split(/\\s+/);
    items.forEach((item, index) => (item.hidden = !words.every((word) => texts[index].includes(word))));
    input.nextElementSibling.value = items.filter((item) => !item.hidden).length + " of " + items.length;
  };
  input.addEventListener("input", filter);
  filter();
}
`;

/** Nothing is fetched, and no script runs but ours. */
const POLICY = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${createHash("sha256").update(SCRIPT).digest("base64")}'`;

/** One file that works offline. */
export function htmlDocument(title: string, masthead: Markup, sections: Content): string {
  return html`<!doctype html>
    <html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
    <meta http-equiv="Content-Security-Policy" content="${POLICY}">
    <title>${title} · tooltrial</title><style>${new Markup(STYLE)}</style></head>
    <body>${masthead}<main>${sections}</main><script>${new Markup(SCRIPT)}</script></body></html>
  `.text;
}
